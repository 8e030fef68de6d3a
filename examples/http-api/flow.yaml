# Answers requests for customers, orders and stock with JSON, through a group that routes them by path.
name: http-api
parameters:
  host: 127.0.0.1
  port: 8082
services:
  clients: {type: StandardHttpContextMap}
processors:
  request:
    type: HandleHttpRequest
    properties:
      hostname: "#{host}"
      listening_port: "#{port}"
      http_context_map: clients
      allowed_paths: .*/sys[12]/.*
      allow_put: false
      allow_delete: false
      maximum_request_size: 1 MB
    routes: {success: api}
  render:
    type: AttributesToJSON
    properties:
      attributes_regular_expression: object\..*|error
      destination: flowfile-content
    routes: {success: respond}
  respond:
    type: HandleHttpResponse
    properties:
      http_context_map: clients
      http_status_code: ${status:replaceNull(200)}
      headers: {Content-Type: application/json}
    # The client has hung up, and there is nobody else to tell.
    routes: {failure: drop}
groups:
  api:
    inputs: {in: route}
    outputs: [out]
    processors:
      route:
        type: RouteOnAttribute
        properties:
          conditions:
            customer: ${http.request.uri:endsWith('/sys1/customer')}
            order: ${http.request.uri:endsWith('/sys1/order')}
            stock: ${http.request.uri:endsWith('/sys2/stock')}
        routes: {customer: customer, order: order, stock: stock, unmatched: log}
      customer:
        type: UpdateAttribute
        properties:
          attributes: {object.type: customer, object.id: "${http.query.param.id}"}
        routes: {success: out}
      order:
        type: UpdateAttribute
        properties:
          attributes: {object.type: order, object.id: "${http.query.param.id}", object.customer: "${http.query.param.customer}"}
        routes: {success: out}
      stock:
        type: UpdateAttribute
        properties:
          attributes: {object.type: stock, object.id: "${http.query.param.product}"}
        routes: {success: out}
      log:
        type: LogAttribute
        routes: {success: unknown}
      unknown:
        type: UpdateAttribute
        properties:
          attributes: {status: 404, error: "nothing is at ${http.request.uri}"}
        routes: {success: out}
    routes: {out: render}
tests:
  answers with what the query names:
    input:
      request:
        - attributes: {http.request.uri: /sys1/order, http.query.param.id: 7, http.query.param.customer: 42}
    expect:
      respond/success:
        - content: '{"object.customer":"42","object.id":"7","object.type":"order"}'
          attributes: {status: null}
  answers an unknown path with 404:
    input:
      request:
        - attributes: {http.request.uri: /sys2/nothing}
    expect:
      api.route/unmatched: 1
      respond/success:
        - attributes: {status: 404}
