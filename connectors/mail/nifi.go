package mail

import "penstock/component/origin"

var nifiPutEmail = origin.Of("processors.standard.PutEmail", "nifi-standard-nar",
	origin.Fixed("Authorization Mode|authorization-mode", "password-based-authorization-mode"), origin.Fixed("OAuth2 Access Token Provider|oauth2-access-token-provider"),
	origin.Fixed("SMTP Socket Factory", "javax.net.ssl.SSLSocketFactory", "javax.net.SocketFactory"),
	origin.Tuning("mail.smtp.timeout", "mail.smtp.connectiontimeout", "mail.smtp.writetimeout", "mail.smtp.quitwait", "mail.smtp.ssl.protocols"),
	origin.Fixed("mail.smtp.ssl.checkserveridentity", "true"), origin.Fixed("mail.smtp.sendpartial", "false"),
	origin.Fixed("mail.smtp.ssl.enable", "false", "true"), origin.Fixed("mail.smtp.starttls.required", "false", "true"),
	origin.Adjust(func(v origin.Values) {
		if v.Is("mail.smtp.ssl.enable", "true") {
			v["smtp_implicit_tls"] = "true"
		}
		if v.Is("mail.smtp.starttls.required", "true") {
			v["smtp_start_tls"] = "true"
		}
	}),
	origin.Yields("smtp_start_tls", "false"), origin.Implies("smtp_username", "smtp_start_tls", "true"), origin.Implies("ssl_context_service", "smtp_start_tls", "true"),
	origin.Implies("smtp_username", "smtp_auth", "true"), origin.Implies("", "smtp_auth", "false"),
	origin.UsedIf("smtp_username", "smtp_auth", "true"), origin.Password("smtp_password", "smtp_username"),
	origin.UnusedIf("message", "flowfile_content_as_message", "true"),
	origin.Default("subject", "Message from NiFi"), origin.Default("smtp_x_mailer_header", "NiFi"),
	origin.Own("smtp_implicit_tls", "allow_password_in_clear", "ssl_context_service", "timeout", "allow_address_lists"),
	origin.Named("smtp_hostname", "SMTP Hostname"), origin.Named("smtp_port", "SMTP Port"), origin.Named("smtp_username", "SMTP Username"),
	origin.Named("smtp_password", "SMTP Password"), origin.Named("smtp_auth", "SMTP Auth"), origin.Named("smtp_start_tls", "SMTP START TLS"),
	origin.Named("smtp_x_mailer_header", "SMTP X-Mailer Header"), origin.Named("to", "To"), origin.Named("cc", "CC"), origin.Named("bcc", "BCC"), origin.Named("reply_to", "Reply-To"),
	origin.Named("include_all_attributes_in_message", "Include All Attributes In Message"),
	origin.Differs("A password is sent only over TLS, to a server whose certificate is trusted. A ${} gives one address unless allow_address_lists is set, and is escaped in an HTML message. While the server is down, FlowFiles stay queued."),
)

var nifiExtractEmailHeaders = origin.Of("processors.email.ExtractEmailHeaders", "nifi-email-nar", origin.Spelt("email_address_parsing", "true", "false"))
