package http

import (
	"penstock/component"
	"penstock/connectors/tlscontext"
)

const (
	relResponse = "response"
	relRetry    = "retry"
	relNoRetry  = "no retry"

	attrStatusCode   = "invokehttp.status.code"
	attrResponseBody = "invokehttp.response.body"
)

// InvokeHTTP declares InvokeHTTP.
var InvokeHTTP = &component.Spec{
	Type:       "InvokeHTTP",
	NiFi:       origins["InvokeHTTP"],
	Summary:    "Makes an HTTP request for each FlowFile or, if nothing is routed to it, on a schedule.",
	Tags:       []string{"http", "rest", "client", "source", "destination"},
	Poll:       "1 min",
	External:   true,
	Concurrent: true,
	Notes: []string{
		"Guarantee: at least once. A FlowFile is on disk before it is sent, so `Idempotency-Key: ${uuid}` under `headers` lets a server recognise a repeat.",
		"If no attribute has a say in the host, a server that cannot be reached, or that refuses `request_username`, is an outage: the FlowFiles stay queued. " +
			"[HTTP](../http.md#invokehttp) has the details, and how attributes are escaped in the URL, and which redirects are followed.",
		"Bodies stream both ways. The environment's `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` apply.",
	},
	Properties: []component.Property{
		{Key: "http_url", OlderKeys: []string{"Remote URL"}, Kind: component.Expression, Required: true, TakesSecrets: true, Check: component.IfConstant(parseURL), Help: "The URL, with http or https."},
		{Key: "http_method", Kind: component.Expression, Default: "GET", Check: component.IfConstant(parseMethod), Help: "Any method. POST, PUT and PATCH send the content."},
		{Key: "headers", Kind: component.Expression, Map: true, TakesSecrets: true, Help: "The request's headers. A blank one is left out."},
		{Key: "request_header_attributes_pattern", OlderKeys: []string{"Attributes to Send"}, Kind: component.Regexp, Help: "The attributes to send as headers too."},
		{Key: "request_username", OlderKeys: []string{"Basic Authentication Username"}, Kind: component.Text, TakesSecrets: true, Help: "The user for basic authentication."},
		{Key: "request_password", OlderKeys: []string{"Basic Authentication Password"}, Kind: component.Text, Sensitive: true, Help: "That user's password."},
		tlscontext.Property,
		{Key: "request_user_agent", OlderKeys: []string{"Useragent"}, Kind: component.Expression, Default: "Penstock", Help: "The `User-Agent` header."},
		{Key: "request_date_header_enabled", OlderKeys: []string{"Include Date Header"}, Kind: component.Bool, Default: "true", Help: "Send a `Date` header."},

		{Key: "request_body_enabled", OlderKeys: []string{"send-message-body"}, Kind: component.Bool, Default: "true", Help: "If false, the content is not sent."},
		{Key: "request_content_type", OlderKeys: []string{"Content-Type"}, Kind: component.Expression, Default: "${mime.type}", Help: "The content's type; if blank, `application/octet-stream`."},
		{Key: "request_content_encoding", OlderKeys: []string{"Content-Encoding"}, Kind: component.Choice, Default: "disabled", Choices: []string{"disabled", "gzip"}, Help: "How to compress the body."},
		{Key: "request_chunked_transfer_encoding_enabled", OlderKeys: []string{"Use Chunked Encoding"}, Kind: component.Bool, Default: "false", Help: "Send the body without a `Content-Length`."},
		{Key: "request_multipart_form_data_name", OlderKeys: []string{"form-body-form-name"}, Kind: component.Expression, Help: "Send the content as this field of `multipart/form-data`."},
		{Key: "request_multipart_form_data_filename_enabled", OlderKeys: []string{"set-form-filename"}, Kind: component.Bool, Default: "true", Help: "Give that field the FlowFile's `filename`."},
		{Key: "form_fields", Kind: component.Expression, Map: true, Prefix: "post:form:", TakesSecrets: true, Help: "Other fields of that form: NiFi's `post:form:NAME`."},

		{
			Key: "response_body_attribute_name", OlderKeys: []string{"Put Response Body In Attribute"}, Kind: component.Expression,
			Help: "Put the body in this attribute of the original, and make no FlowFile for `response`.",
		},
		{
			Key: "response_body_attribute_size", OlderKeys: []string{"Max Length To Put In Attribute"}, Kind: component.Count, Default: "65536",
			Help: "The most bytes for an attribute. A larger 2xx body fails the FlowFile; that of an error is cut, and ends in `...`.",
		},
		{Key: "response_body_ignored", OlderKeys: []string{"ignore-response-content"}, Kind: component.Bool, Default: "false", Help: "Keep only the status and headers."},
		{Key: "response_generation_required", OlderKeys: []string{"Always Output Response"}, Kind: component.Bool, Default: "false", Help: "Make a FlowFile for `response` whatever the status."},
		{
			Key: "response_flowfile_naming_strategy", OlderKeys: []string{"flow-file-naming-strategy"}, Kind: component.Choice, Default: "random", Choices: []string{"random", "url_path"},
			Help: "With `url_path`, the response to a GET is named after the end of the URL's path. Otherwise it has the request's `filename`, or a new one.",
		},
		{Key: "response_header_request_attributes_enabled", OlderKeys: []string{"Add Response Headers to Request"}, Kind: component.Bool, Default: "false", Help: "Give the original the response's headers as attributes too."},
		{Key: "response_header_request_attributes_prefix", Kind: component.Expression, Help: "What to put before their names."},
		keepCredentialsProperty,
		{Key: "response_cookie_strategy", OlderKeys: []string{"cookie-strategy"}, Kind: component.Choice, Default: "disabled", Choices: []string{"disabled", "accept_all"}, Help: "Whether each task sends cookies back, until the flow stops."},
		{Key: "response_redirects_enabled", OlderKeys: []string{"Follow Redirects"}, Kind: component.Bool, Default: "true", Help: "Follow up to 10 redirects."},
		{Key: "response_maximum_size", Kind: component.Size, Default: "10 GB", Help: "The largest body, after gzip is undone."},
		{Key: "request_failure_penalization_enabled", OlderKeys: []string{`Penalize on "No Retry"`}, Kind: component.Bool, Default: "false", Help: "Penalize what goes to `no retry`."},

		{
			Key: "outage_strategy", Kind: component.Choice, Default: "wait", Choices: []string{"wait", "fail"},
			Help: "With `fail`, what would be an outage goes to `failure`, or with 401 to `no retry`, as in NiFi. That suits a flow with a client waiting.",
		},
		{Key: "connection_timeout", Kind: component.Duration, Default: "5 sec", Help: "How long connecting may take, and then the TLS handshake."},
		{Key: "socket_read_timeout", OlderKeys: []string{"Read Timeout"}, Kind: component.Duration, Default: "15 sec", Help: "How long the server may be silent."},
		{Key: "socket_write_timeout", Kind: component.Duration, Default: "15 sec", Help: "How long the server may take nothing in."},
		{Key: "request_timeout", Kind: component.Duration, Default: "1 hour", Help: "How long a whole request and its response may take."},
		{Key: "socket_idle_timeout", OlderKeys: []string{"idle-timeout"}, Kind: component.Duration, Default: "5 min", Help: "How long an unused connection is kept."},
		{Key: "socket_idle_connections", OlderKeys: []string{"max-idle-connections"}, Kind: component.Whole, Default: "5", Help: "How many unused connections each task keeps."},
		{Key: "http2_disabled", OlderKeys: []string{"HTTP/2 Disabled", "disable-http2"}, Kind: component.Bool, Default: "false", Help: "Speak only HTTP/1.1."},
	},
	Relationships: []component.Relationship{
		{Name: relResponse, Help: "The body of each 2xx response, with the request's attributes. Route it to `drop` if it is not wanted."},
		{Name: component.Original, Unrouted: component.Ends, Help: "FlowFiles that were answered with 2xx."},
		{Name: relRetry, Unrouted: component.Parks, Help: "FlowFiles that were answered with 5xx, penalized."},
		{Name: relNoRetry, Unrouted: component.Parks, Help: "FlowFiles that were answered with any other status."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles that could not be sent, or whose response could not be taken."},
	},
	Writes: []component.WrittenAttribute{
		{Name: attrStatusCode, Help: "The status; also `invokehttp.status.message`."},
		{Name: "invokehttp.request.url", Help: "The URL, with `***` for credentials. `invokehttp.response.url` is the one after redirects."},
		{Name: "invokehttp.request.duration", Help: "The milliseconds until the response began."},
		{Name: "invokehttp.tx.id", Help: "A UUID that an original and its response share."},
		{Name: "invokehttp.remote.dn", Help: "The subject of the server's certificate."},
		{Name: attrResponseBody, Help: "On `retry` and `no retry`, what the server said."},
		{Name: component.AttrMimeType, Help: "On `response`, the `Content-Type`. Each header is an attribute too, spelt like `X-Request-Id`."},
		withheldAttribute,
	},
	NewProcessor: newInvoke,
}
