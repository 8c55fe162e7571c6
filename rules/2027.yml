# yaml-language-server: $schema=schema.json
#
# How model year 2027's synthetic candidates follow from the vehicles of 2026. See docs/rules.md.
# This example fits the demo's simulated line-up: its option codes are not Audi's order guide.
# Try a change with `audi rules --lake DIR --rules rules`, which writes nothing.

target_year: 2027
max_per_base: 64 # the most candidates that one vehicle yields for one model

cohorts:
  - model_filters: {} # every 2027 model
  # The Q3 changed its code, so it has no 2026 vehicles of its own. Each trim takes those of the same old trim.
  - model_filters: {model_code: "^FJBABY$"}
    predecessor: {model_code: "^F3BCEA$"}

# A code that 2027 no longer offers, such as the phone box 9ZE, retires without a rule.
rules:
  # No filters: every model.
  - renames: {PXC: PXD} # the same headlights under a new code
    swaps:
      - {from: [40R], to: [41R]} # new 20-inch wheels replace the old
      - {from: [PNK], to: [PNQ], optional: true} # navigation stays, and gains a dearer version

  # New options, on the upper trims with all-wheel drive. Each optional line doubles a vehicle's candidates.
  - model_filters: {drive: "^AWD$", trim_code: "^(WPS|WPT)$"}
    adds:
      - {codes: [WS2], optional: true} # the black optic package, which brings its contents
      - {codes: [43T], optional: true} # 21-inch wheels
    exclusive:
      - [41R, 43T, C2K] # a car has one set of wheels
