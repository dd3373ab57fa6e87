# Sources that only the checks cite. The rules are in tasks/, under each generation's `stream`.
format: 1

sources:
  lx:
    repository: joshuaswarren/ane-linux-experiments
    commit: unknown
    licence: not checked
    doc: Runs on an M1 and an M1 Max under Linux, with logs in receipts/.
