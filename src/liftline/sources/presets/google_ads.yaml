# A Google Ads campaign report, segmented by day, in English or Japanese, or with the API's names.
sources:
  spend:
    columns:
      date: [Day, Date, segments.date, 日]
      channel: [Campaign, Campaign name, campaign.name, キャンペーン]
      cost: [Cost, 費用]
      revenue: [Conv. value, Total conv. value, Conversion value, All conv. value, Conversions value, metrics.conversions_value, コンバージョン値]
      currency: [Currency code, Currency, customer.currency_code, 通貨コード]
    computed:
      cost: [cost_micros::double / 1e6, '"metrics.cost_micros"::double / 1e6']
    may_have_micros: true
