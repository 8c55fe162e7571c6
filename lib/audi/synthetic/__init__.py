"""Next year's likely configurations, from last year's vehicles. Four layers, none of which needs Spark:

authoring    rule files, which speak of models by filters on their columns
resolution   those filters evaluated once, into sets of model_id
generation   set algebra over ids and codes
pricing      what the new model year and the changed codes do to a price
"""
