# H12: A13. No source describes it. The one real task known differs from H11's in two cache hints
# and nothing else, so the layout is taken to be the same.
format: 1
generation: h12
extends: h11
inherit_confidence: seen
