# The commands between the host and the firmware. The numbers are those of t602x's firmware in
# macOS 27.0; the directions are from the guide, whose own two numberings are not the wire's.
format: 1

firmware:
  confidence: reported
  sources: [lxfw, guide]
  commands:
    CSNE_CMD_START: {id: 0x0000, sources: [lxfw], doc: The same number in macOS 13.5.}
    CSNE_CMD_STOP: {id: 0x0001, direction: to_firmware}
    CSNE_CMD_RESET: {id: 0x0002, direction: to_firmware}
    CSNE_CMD_CONFIG_GET: {id: 0x0003, direction: to_firmware}
    CSNE_CMD_PRINT_ENABLE: {id: 0x0004, direction: to_firmware}
    CSNE_CMD_REG_FILE_LOAD: {id: 0x0005, direction: to_firmware}
    CSNE_CMD_BUILDINFO: {id: 0x0006, direction: to_firmware}
    CSNE_CMD_TIMEPROFILE_START: {id: 0x0007, direction: to_firmware}
    CSNE_CMD_TIMEPROFILE_STOP: {id: 0x0008, direction: to_firmware}
    CSNE_CMD_TIMEPROFILE_SHOW: {id: 0x0009, direction: to_firmware}
    CSNE_CMD_FW_RUN_MODE: {id: 0x000a, direction: to_firmware}
    CSNE_CMD_POWER_DOWN: {id: 0x000b, direction: to_firmware}
    CSNE_CMD_SET_SNE_PMU_BASE: {id: 0x000c, direction: to_firmware}
    CSNE_CMD_SET_SNE_RPC_CHECK_CMD: {id: 0x000d, direction: to_firmware}
    CSNE_CMD_RPC_ENABLE: {id: 0x000e, direction: to_firmware}
    CSNE_CMD_PLATFORM_INFO: {id: 0x000f, direction: to_firmware}
    CSNE_CMD_BOOT: {id: 0x0010, direction: to_firmware}
    CSNE_CMD_PING: {id: 0x0011, direction: to_firmware}
    CSNE_CMD_CONFIG_GET_EXT: {id: 0x0012, direction: to_firmware}
    CSNE_CMD_POWER_DEVICE_ON: {id: 0x0013, direction: to_firmware}
    CSNE_CMD_POWER_DEVICE_OFF: {id: 0x0014, direction: to_firmware}
    CSNE_CMD_IPC_ENDPOINT_SET: {id: 0x0015, direction: to_firmware}
    CSNE_CMD_IPC_ENDPOINT_UNSET: {id: 0x0016, direction: to_firmware}
    CSNE_CMD_CH_INFO_GET: {id: 0x0017, direction: to_firmware}
    CSNE_CMD_CH_BUFFER_RECYCLE_MODE_SET: {id: 0x0018, direction: to_firmware}
    CSNE_CMD_CH_BUFFER_RECYCLE_START: {id: 0x0019, direction: to_firmware}
    CSNE_CMD_CH_BUFFER_RECYCLE_STOP: {id: 0x001a, direction: to_firmware}
    CSNE_CMD_CH_BUFFER_RETURN: {id: 0x001b, direction: to_firmware}
    CSNE_CMD_CH_BUFFER_POOL_CONFIG_GET: {id: 0x001c, direction: to_firmware}
    CSNE_CMD_CH_BUFFER_POOL_CONFIG_SET: {id: 0x001d, direction: to_firmware}
    CSNE_CMD_CH_DATA_FILE_LOAD: {id: 0x001e, direction: to_firmware}
    CSNE_CMD_CH_PROPERTY_WRITE: {id: 0x001f, direction: to_firmware}
    CSNE_CMD_CH_PROPERTY_READ: {id: 0x0020, direction: to_firmware}
    CSNE_CMD_TRACE_ENABLE: {id: 0x0021, direction: to_firmware}
    CSNE_CMD_RESOURCE_INFO_GET: {id: 0x0022, direction: to_firmware}
    CSNE_CMD_STATS_BUFFER_SIZE_GET: {id: 0x0023, direction: to_firmware}
    CSNE_CMD_SUSPEND: {id: 0x0024, direction: to_firmware}
    CSNE_CMD_DSID_SET: {id: 0x0025, direction: to_firmware, doc: The same number in macOS 13.5.}
    CSNE_CMD_MCACHE_SIZE_GET:
      {id: 0x0026, direction: to_firmware, doc: The same number in macOS 13.5.}
    CSNE_CMD_SECURE_MODE_START:
      {id: 0x0027, direction: to_firmware, doc: The same number in macOS 13.5.}
    CSNE_CMD_SECURE_MODE_STOP:
      {id: 0x0028, direction: to_firmware, doc: The same number in macOS 13.5.}
    CSNE_CMD_SET_SNE_PMU_BASE2:
      {id: 0x0029, direction: to_firmware, doc: The same number in macOS 13.5.}
    CSNE_CMD_IPC_ENDPOINT_SET2: {id: 0x002a, direction: to_firmware}
    CSNE_CMD_IPC_ENDPOINT_UNSET2: {id: 0x002b, direction: to_firmware}
    CSNE_CMD_CH_DATA_FILE_LOAD2: {id: 0x002c, direction: to_firmware}
    CSNE_CMD_SET_DYNAMIC_POWERGATE:
      {id: 0x002d, direction: to_firmware, doc: The same number in macOS 13.5.}
    CSNE_CMD_ANE_DEFAULT_SETTING_SET:
      {id: 0x002e, direction: to_firmware, doc: The same number in macOS 13.5.}
    CSNE_CMD_INIT_SHARED_EVENT_INFO: {id: 0x002f, direction: to_firmware}
    CSNE_CMD_EXCLAVE_MODE_START: {id: 0x0030, direction: to_firmware}
    CSNE_CMD_EXCLAVE_MODE_STOP: {id: 0x0031, direction: to_firmware}
    CSNE_CMD_QUIESCE_STATE: {id: 0x0032, direction: to_firmware}
    CSNE_CMD_CPU_LOAD_GET: {id: 0x0033, direction: to_firmware}
    CSNE_CMD_SECURE_MODE_RESUME_TRANSITION: {id: 0x0034, direction: to_firmware}
    CSNE_CMD_RESUME: {id: 0x0035, sources: [lxfw]}
    CSNE_CMD_CH_ERROR_NOTIFICATION: {id: 0x0100, direction: to_host}
    CSNE_CMD_CH_POWER_CONTROL: {id: 0x0101, direction: to_firmware}
    CSNE_CMD_CH_SIGNPOST_NOTIFICATION: {id: 0x0102, direction: to_host}
    CSNE_CMD_CH_SIGNPOST_NOTIFICATION_GROUP: {id: 0x0103, direction: to_host}
    CSNE_CMD_CH_RESET_NOTIFICATION: {id: 0x0104, direction: to_host}
    CSNE_CMD_CH_SIGNPOST64_NOTIFICATION: {id: 0x0105, direction: to_host}
    CSNE_CMD_CH_SIGNPOST64_NOTIFICATION_GROUP: {id: 0x0106, direction: to_host}
    CSNE_CMD_CPU_LOAD_NOTIFICATION: {id: 0x0107, direction: to_host}
    CSNE_CMD_TM_SYNC_ERR_NOTIFICATION: {id: 0x0108, direction: to_host, doc: New in early 2025.}
    CSNE_CMD_LOAD_PROGRAM: {id: 0x0200, direction: to_firmware}
    CSNE_CMD_UNLOAD_PROGRAM: {id: 0x0201, direction: to_firmware}
    CSNE_CMD_CREATE_PROCESS: {id: 0x0202, direction: to_firmware}
    CSNE_CMD_TERMINATE_PROCESS: {id: 0x0203, direction: to_firmware}
    CSNE_CMD_PROCEDURE_CALL:
      {id: 0x0204, direction: to_firmware, doc: The same number in macOS 13.5.}
    CSNE_CMD_LOAD_AFPP: {id: 0x0205, direction: to_firmware}
    CSNE_CMD_UNLOAD_AFPP: {id: 0x0206, direction: to_firmware}
    CSNE_CMD_PROGRAM_INTERFACE_VERSION_CHECK: {id: 0x0207, direction: to_firmware}
    CSNE_CMD_PROCEDURE_CALL_CACHE_REQUEST: {id: 0x0208, direction: to_firmware}
    CSNE_CMD_PROCEDURE_CALL_TRIGGER_CACHE_REQUEST: {id: 0x0209, direction: to_firmware}
    CSNE_CMD_PROCEDURE_CALL_RECYCLE_OUTPUT_BUFFER: {id: 0x020a, direction: to_firmware}
    CSNE_CMD_PROCEDURE_CALL_INVALIDATE_CACHE_REQUEST: {id: 0x020b, direction: to_firmware}
    CSNE_CMD_PROCEDURE_CALL_WITH_CUSTOM_BARS: {id: 0x020c, direction: to_firmware}
    CSNE_CMD_PREMAP_BUFFER: {id: 0x020d, direction: to_firmware}
    CSNE_CMD_PROCEDURE_CALL_CACHE_REQUEST_WITH_CUSTOM_BARS: {id: 0x020e, direction: to_firmware}
    CSNE_CMD_PROCEDURE_CALL_CACHE_REQUEST_WITH_SHARED_EVENTS: {id: 0x020f, direction: to_firmware}
    CSNE_CMD_FORCE_DISABLE_CACHE_REQUESTS: {id: 0x0210, direction: to_firmware}
    CSNE_CMD_PROCEDURE_CALL_WITH_SIGNAL_EVENTS: {id: 0x0211, direction: to_firmware}
    CSNE_CMD_SET_ACTIVE_CACHE_REQUEST_IN_GROUP:
      {id: 0x0212, direction: to_firmware, doc: New in early 2025.}
    CSNE_CMD_SET_SIGNAL_EVENTS: {id: 0x0213, sources: [lxfw]}
    CSNE_CMD_PROGRAM_EVENT: {id: 0x0300, direction: to_host}
    CSNE_CMD_USER_EVENT: {id: 0x0301, direction: to_host}
    CSNE_CMD_DBG_EVENT: {id: 0x0302, direction: to_host}
    CSNE_CMD_DATA_CHAINING_EVENT: {id: 0x0303, direction: to_host}
    CSNE_CMD_PREFETCH_DSID_EVENT: {id: 0x0304, direction: to_host}
    CSNE_CMD_SECURE_MODE_EVENT: {id: 0x0305, direction: to_host}
    CSNE_CMD_REQUEST_PROGRAM_ID: {id: 0x0400, direction: to_firmware, doc: New in early 2025.}
    CSNE_CMD_RETURN_PROGRAM_ID: {id: 0x0401, direction: to_firmware, doc: New in early 2025.}
    CSNE_CMD_REQUEST_PROCESS_ID: {id: 0x0402, direction: to_firmware, doc: New in early 2025.}
    CSNE_CMD_RETURN_PROCESS_ID: {id: 0x0403, direction: to_firmware, doc: New in early 2025.}
    CSNE_CMD_INFERENCE_CALL: {id: 0x0404, direction: to_firmware, doc: New in early 2025.}
    CSNE_CMD_BACK_CHANNEL_RPC: {id: 0x7000, direction: both}
    CSNE_CMD_DEBUG_COMMAND_DATA_CHECK: {id: 0xff00, direction: to_firmware}
