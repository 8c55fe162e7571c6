# What each feed is asked, and where each value sits in its answer.
# To correct an entry, repeat it under `feeds:` in your settings file. The next run decodes the stored payloads again.
#
# A path is dotted, and `[]` marks a list. A list named like a group of the same feed holds that group's fields.
# `document` is the outermost group. Paths marked "unconfirmed" appear in no public client of the service.
# In a query, {FIELDS} stands for the selection that the feed's paths spell, so a corrected path is also asked for.
# Only the variables that a query declares are sent.

onegraph_carlines:
  query: |
    query CarlineStructure($identifier: CarlineStructureIdentifierInput!) {
      carlineStructure(identifier: $identifier) {FIELDS}
    }
  fields:
    document:
      groups: data.carlineStructure.carlineGroups[]
    groups:
      carlines: carlines[]
    carlines:
      name: name
      is_fake: isFake
      trimlines: trimlines[]  # unconfirmed
    trimlines:
      id: id
      name: name
      models: models[]
    models:
      name: name
      engine_name: engineName  # unconfirmed
      price: prices.price.value
      code: modelId.code
      year: modelId.year
      version: modelId.version  # unconfirmed
      extensions: modelId.extensions[]  # unconfirmed

onegraph_inventory:
  query: |
    query StockCarSearch($stockIdentifier: StockIdentifierInput!, $searchParameter: StockCarSearchParameterInput) {
      stockCarSearch(stockIdentifier: $stockIdentifier, searchParameter: $searchParameter) {FIELDS}
    }
  fields:
    document:
      result_number: data.stockCarSearch.resultNumber
      offset: data.stockCarSearch.results.paging.offset
      cars: data.stockCarSearch.results.cars[]
    cars:
      vin: stockCar.vin
      commission_number: stockCar.commissionNumber
      car_type: stockCar.cartypeText
      dealer_id: stockCar.dealer.id
      sales_year: stockCar.model.salesModelyear
      code: stockCar.model.id.code
      year: stockCar.model.id.year
      version: stockCar.model.id.version  # unconfirmed
      extensions: stockCar.model.id.extensions[]  # unconfirmed
      option_codes: stockCar.features[].pr3  # unconfirmed
      status: stockCar.salesInfo.orderStatusText
      sale_order_type: stockCar.salesInfo.saleOrderTypeText
      exterior_color: stockCar.colorInfo.exteriorColor.colorInfo.code
      interior_color: stockCar.colorInfo.interiorColor.colorInfo.code
      prices: stockCar.carPrices[]
    prices:
      type: type
      value: price.value

catalog_features:
  # The arguments are unconfirmed. The one public client sends this shape, but with the colours of a configured car,
  # which the carlines do not state. $id, the whole catalog id, is on offer too.
  query: |
    query ConfiguredCar($code: String!, $version: Int!, $year: Int!, $extensions: [String!]!) {
      configuredCar(identifier: {
        brand: "A", country: "us", language: "en"
        model: {code: $code, version: $version, year: $year, extensions: $extensions}
        exteriorColor: "", interiorColor: ""
      }) {FIELDS}
    }
  fields:
    document:
      features: data.configuredCar.catalog.features.data[]
    features:
      code: pr3  # its CHILD_in_PACKAGE form is unconfirmed
      name: name
      category: group.name
      price: price.value
      is_standard: status.standard
      is_available: status.available

pss_dealers:
  # The market's name is unconfirmed.
  query: |
    query DealersByMarket {
      dealersByMarket(market: "A-USA") {FIELDS}
    }
  fields:
    document:
      dealers: data.dealersByMarket.dealers[]
    dealers:
      id: dealerId
      name: name
      city: city
      state: region
      zip_code: zipCode
      latitude: latitude
      longitude: longitude

accessaudi_inventory:
  fields:
    document:
      fetch_date: fetch_date
      blob: raw_blob
    order:  # inside the blob
      order_number: commNum
      vin: vin  # unconfirmed
      model_code: modelCode  # unconfirmed
      sales_year: modelYear  # unconfirmed
      status_group: inventoryStatusGroup
      status: inventoryStatus
      sub_status: inventorySubStatus
      sale_order_type: orderType
      msrp: msrp  # unconfirmed
      exterior_color: exteriorColorCode  # unconfirmed
      interior_color: interiorColorCode  # unconfirmed
      option_codes: options[].option_code  # unconfirmed

accessaudi_product_models:
  fields:
    document:
      fetch_date: fetch_date
      model_code: model_code  # unconfirmed
      sales_year: model_year  # unconfirmed
      model_name: model_name  # unconfirmed
      blob: options_blob
    options:  # each element of the blob
      code: option_code
      label: label
