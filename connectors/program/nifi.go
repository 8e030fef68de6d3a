package program

import "penstock/component/origin"

var nifiProgram = origin.All(
	origin.Own("timeout"),
	origin.Differs("The program gets only PATH, HOME, the locale and a few more of Penstock's environment; give others under environment. It is ended after timeout, by default 1 hour, and what it leaves in the background ends with it."),
)

var nifiProcess = origin.Of("processors.standard.ExecuteProcess", "nifi-standard-nar",
	nifiProgram, origin.Named("mime_type", "MIME Type"), origin.Own("failure"), origin.Borrows(nonzeroStatus, "success"),
	origin.Differs("With no schedule, which NiFi writes as 0 sec, the program is started once a minute and not without pause."),
)

var nifiStreamCommand = origin.Of("processors.standard.ExecuteStreamCommand", "nifi-standard-nar",
	nifiProgram, origin.Own("trusted_values", "failure"), origin.Yields("max_attribute_length", "256"),
	origin.Named("ignore_stdin", "Ignore STDIN"), origin.Named("output_mime_type", "Output MIME Type"),
	origin.Default("command_arguments_strategy", fromProperty), origin.Implies("arguments", "command_arguments_strategy", fromMap),
	origin.UnusedIf("command_arguments|argument_delimiter", "command_arguments_strategy", fromMap),
	origin.UsedIf("max_attribute_length", "output_destination_attribute"), origin.UnusedIf("output_mime_type", "output_destination_attribute"),
	origin.Differs("A ${} stays inside its argument. A value that starts with a dash, or is more than a word of a script, goes to failure unless it matches trusted_values."),
)
