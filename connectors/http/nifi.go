package http

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"HandleHttpRequest": origin.Of("processors.standard.HandleHttpRequest", "nifi-standard-nar",
		nifiListener, origin.Tuning("Container Queue Size", "Maximum Threads"), origin.Fixed("Default URL Character Set", "UTF-8"),
		origin.Default("listening_port", "80"),
		origin.Spelt("client_authentication", "No Authentication", "Want Authentication", "Need Authentication"),
		origin.Spelt("http_protocols", "HTTP_1_1", "H2_HTTP_1_1", "H2"),
		origin.Own("authorized_subject_dn_pattern", "authorized_issuer_dn_pattern", "required_headers", "credentials_to_keep", "maximum_request_size", "request_timeout"),
	),
	"HandleHttpResponse": origin.Of("processors.standard.HandleHttpResponse", "nifi-standard-nar"),
	"InvokeHTTP": origin.Of("processors.standard.InvokeHTTP", "nifi-standard-nar",
		origin.Fixed("Request Digest Authentication Enabled|Digest Authentication", "false"),
		origin.Fixed("Request OAuth2 Access Token Provider|oauth2-access-token-provider"),
		origin.Tuning("OAuth2 Access Token Refresh Strategy", "Response Cache Enabled|use-etag", "Response Cache Size|etag-max-cache-size", "Proxy Type"),
		origin.Fixed("Proxy Configuration Service"), origin.Fixed("Proxy Host"), origin.Fixed("Proxy Port"),
		origin.Fixed("Proxy Username|invokehttp-proxy-user"), origin.Fixed("Proxy Password|invokehttp-proxy-password"),
		origin.Fixed("Trusted Hostname"), origin.Fixed("Send as FlowFile"), origin.Yields("response_body_attribute_size", "256"), origin.Yields("request_user_agent", ""),
		origin.Password("request_password", "request_username"), origin.UsedIf("request_multipart_form_data_name", "request_body_enabled", "true"),
		origin.Differs("A ${} in the URL is escaped for its place. While a fixed server is down, FlowFiles stay queued; outage_strategy: fail sends them to failure."),
		origin.Named("http2_disabled", "HTTP/2 Disabled"), origin.Spelt("request_content_encoding", "DISABLED", "GZIP"),
		origin.Spelt("response_cookie_strategy", "DISABLED", "ACCEPT_ALL"), origin.Spelt("response_flowfile_naming_strategy", "RANDOM", "URL_PATH"),
		origin.Own("credentials_to_keep", "response_maximum_size", "outage_strategy", "request_timeout"),
		origin.Relationships("Response", "Original", "Retry", "No Retry", "Failure"),
	),
	"ListenHTTP": origin.Of("processors.standard.ListenHTTP", "nifi-standard-nar",
		nifiListener, origin.Tuning("Maximum Thread Pool Size|max-thread-pool-size", "Max Unconfirmed Flowfile Time"),
		origin.Spelt("client_authentication", "AUTO", "WANT", "REQUIRED", "NONE"), origin.Spelt("http_protocols", "HTTP_1_1", "H2_HTTP_1_1", "H2"),
		origin.Own("hostname", "required_headers", "credentials_to_keep", "maximum_request_size", "request_timeout"),
	),
	"StandardHttpContextMap": origin.Of("http.StandardHttpContextMap", "nifi-http-context-map-nar"),
}

var nifiListener = origin.All(
	origin.Tuning("Multipart Read Buffer Size"),
	origin.Yields("multipart_request_max_size", "1 MB"),
	origin.Yields("authorized_subject_dn_pattern", ".*"),
	origin.Yields("authorized_issuer_dn_pattern", ".*"),
	origin.UsedIf("client_authentication|http_protocols|authorized_subject_dn_pattern|authorized_issuer_dn_pattern", "ssl_context_service"),
	origin.Differs("With no hostname it listens on 127.0.0.1 only; set hostname: 0.0.0.0 for all interfaces, as in NiFi. Credentials in headers do not become attributes."),
)
