# Segment's events, as raw JSON Lines or as the tables of its warehouse.
format:
  timezone: UTC
sources:
  clicks:
    columns: &person
      user_id: [userId, user_id]
      anonymous_id: [anonymousId, anonymous_id]
    computed:
      event: &event [event_text, event, type]
      click_id: [messageId, message_id, id]
      experiment: [properties.experiment_id, experiment_id, properties.experimentId, properties.experiment_name, experiment_name, properties.experimentName]
      variant: [properties.variation_name, variation_name, properties.variationName, properties.variation_id, variation_id, properties.variationId]
    events: [Experiment Viewed, experiment_viewed]
    needs: [experiment]
  conversions:
    columns: *person
    computed:
      event: *event
      conversion_id: [properties.order_id, order_id, properties.orderId, messageId, message_id, id]
      revenue: [properties.revenue, revenue, properties.total, total, properties.value, value]
      currency: [properties.currency, currency]
      status: [properties.status, status]
    # `Completed Order` and `Refunded Order` are the names in the first version of the e-commerce spec.
    events: [Order Completed, order_completed, Completed Order, completed_order, Order Refunded, order_refunded, Refunded Order, refunded_order, Order Cancelled, order_cancelled]
  identities:
    columns: *person
    computed:
      # An `alias` call names the earlier id.
      anonymous_id: [previousId, previous_id, anonymousId, anonymous_id]
    needs: [user_id, anonymous_id]
