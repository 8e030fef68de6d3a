package program

import (
	"path"
	"slices"
	"strings"
)

// role is what a program takes a word for. It is known only for the usual shells, interpreters and programs that run others.
type role int

const (
	// operand may be taken for an option if it starts with a dash.
	operand role = iota
	// afterOptions follows "--".
	afterOptions
	// optionValue follows an option, so a negative number is likely its value.
	optionValue
	// runs names the program or the file of a script.
	runs
	shellScript
	// joinedScript goes on with a shell script that an earlier word began.
	joinedScript
	otherScript
)

// interpreter describes the command line of one.
type interpreter struct {
	language role
	// scriptLetters are the short options before a script, and scriptOptions the long ones.
	scriptLetters, scriptOptions string
	// valued are the options that take the next argument, and loading those whose argument names code.
	valued, loading string
	// inline says that the first operand is a script and not its file.
	inline bool
}

func interpreterFor(name string) (interpreter, bool) {
	switch name {
	case "sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "csh", "tcsh", "fish":
		return interpreter{language: shellScript, scriptLetters: "c", valued: "-o +o -O -eo -euo -euxo"}, true
	case "python", "pypy":
		return interpreter{language: otherScript, scriptLetters: "c", valued: "-W -X"}, true
	case "perl", "ruby", "lua", "rscript", "groovy":
		return interpreter{language: otherScript, scriptLetters: "eE", loading: "-I -r -cp"}, true
	case "node", "nodejs":
		return interpreter{language: otherScript, scriptLetters: "ep", scriptOptions: "--eval --print", loading: "-r --require"}, true
	case "php":
		return interpreter{language: otherScript, scriptLetters: "r", loading: "-d -c"}, true
	case "java":
		return interpreter{language: otherScript, loading: "-cp -classpath --class-path -p --module-path"}, true
	case "awk", "gawk", "mawk":
		return interpreter{language: otherScript, scriptLetters: "e", scriptOptions: "--source", valued: "-v -F", inline: true}, true
	case "sed":
		return interpreter{language: otherScript, scriptLetters: "e", scriptOptions: "--expression", inline: true}, true
	}
	return interpreter{}, false
}

// isWrapper knows the programs that take another, with its arguments, as their own arguments.
func isWrapper(name string) bool {
	return among(name, "env sudo doas timeout nice ionice nohup setsid stdbuf time xargs busybox exec command chroot flock taskset sshpass")
}

func among(text, list string) bool { return slices.Contains(strings.Fields(list), text) }

// familyOf gives "python" for /usr/bin/python3.9.
func familyOf(program string) string {
	return strings.TrimRight(strings.TrimSuffix(strings.ToLower(path.Base(program)), ".exe"), "0123456789.")
}

// precedesProgram is true of what a wrapper takes for itself: an option, a number or a variable.
func precedesProgram(text string) bool {
	name, _, assigns := strings.Cut(text, "=")
	return text != "" && strings.IndexByte("-0123456789", text[0]) >= 0 || assigns && !strings.Contains(name, hole)
}

// programOf finds the program among the arguments of a wrapper, or returns their number.
func programOf(wrapper string, texts []string) (n int) {
	valued := map[string]string{
		"sudo": "-u -g -D --user --group", "doas": "-u", "env": "-u -C", "timeout": "-s -k --signal", "nice": "-n", "ionice": "-c -n",
		"xargs": "-I -a -d -n -P", "sshpass": "-p -f", "time": "-f -o", "flock": "-w",
	}[wrapper]
	for hasOperand := among(wrapper, "chroot flock timeout taskset"); n < len(texts); n++ {
		switch {
		case among(texts[n], valued):
			n++
		case hasOperand && !strings.HasPrefix(texts[n], "-"):
			hasOperand = false
		case !precedesProgram(texts[n]):
			return n
		}
	}
	return len(texts)
}

// assignRoles gives each word of a command its role.
func (c *command) assignRoles() {
	texts := []string{outline(c.program.parts)}
	for _, argument := range c.arguments {
		texts = append(texts, outline(argument.parts))
	}
	roles := rolesOf(texts)
	for i, text := range texts {
		// A relative name means whatever lies in the directory.
		if roles[i] == runs && !path.IsAbs(text) && (strings.Contains(text, "/") || i > 0 && path.Ext(text) != "") {
			c.directory.role = runs
		}
		if i > 0 {
			c.arguments[i-1].role = roles[i]
		}
	}
	if c.program.role = runs; c.directory.role != runs {
		c.directory.role = afterOptions
	}
}

func rolesOf(texts []string) []role {
	roles := make([]role, len(texts))
	for i := 1; i < len(texts); i++ {
		switch {
		case texts[i-1] == "--" || roles[i-1] == afterOptions:
			roles[i] = afterOptions
		case strings.HasPrefix(texts[i-1], "-"):
			roles[i] = optionValue
		default:
			roles[i] = operand
		}
	}
	roles[0] = runs
	// A wrapper's own operands cannot be told from its program, so from there on any known name counts.
	wrapped := false
	for i := 0; i < len(texts); i++ {
		name, rest, theirs := familyOf(texts[i]), texts[i+1:], roles[i+1:]
		// Any program may be one that runs "sh -c".
		if roles[i] != runs && !wrapped && (!among(name, "sh bash") || len(rest) == 0 || !strings.HasPrefix(rest[0], "-")) {
			continue
		}
		if known, ok := interpreterFor(name); ok {
			known.assign(rest, theirs)
			return roles
		}
		switch {
		case among(name, "ssh su runuser watch cmd powershell pwsh"):
			assignJoined(name, rest, theirs)
			return roles
		case isWrapper(name):
			if n := programOf(name, rest); n < len(rest) && name == "flock" && n > 0 && rest[n-1] == "-c" {
				theirs[n] = shellScript
			} else if n < len(rest) {
				theirs[n] = runs
			}
			wrapped = true
		case among(name, "docker podman kubectl find"):
			wrapped = true
		}
	}
	return roles
}

// assignJoined is for a program that joins its arguments into a script.
func assignJoined(name string, texts []string, roles []role) {
	// ssh and su take a host or a user first.
	skip, started := among(name, "ssh su runuser"), false
	for i, text := range texts {
		switch roles[i] = joinedScript; {
		case started, text == "/c", strings.HasPrefix(text, "-"):
		case name == "ssh" && i > 0 && among(texts[i-1], "-i -p -l -o -F -J"):
		case skip && (i == 0 || texts[i-1] != "-c"):
			skip = false
		default:
			roles[i], started = shellScript, true
		}
	}
}

func (in interpreter) assign(texts []string, roles []role) {
	scripted, pending := false, false
	for i := 0; i < len(texts); i++ {
		text := texts[i]
		option, _, attached := strings.Cut(text, "=")
		short := len(text) > 1 && text[0] == '-' && text[1] != '-'
		switch {
		case among(text, in.valued):
			i++
		case among(text, in.loading) && i+1 < len(texts):
			i++
			roles[i] = runs
		case in.inline && text == "-f" && i+1 < len(texts):
			i++
			roles[i], scripted = runs, true
		case among(option, in.scriptOptions):
			roles[i], pending, scripted = in.language, !attached, true
		case short && in.scriptLetters != "" && strings.ContainsAny(text, in.scriptLetters) && !strings.HasPrefix(text, "-i.") && !strings.HasPrefix(text, "-M"):
			// The script is attached unless only letters follow the dash.
			pending = strings.Trim(strings.ToLower(text[1:]), "abcdefghijklmnopqrstuvwxyz0123456789") == ""
			roles[i], scripted = in.language, true
		case strings.HasPrefix(text, "-"):
		case pending, in.inline && !scripted:
			if roles[i], pending, scripted = in.language, false, true; in.language == shellScript {
				return
			}
		case !scripted:
			roles[i] = runs
			return
		default:
			return
		}
	}
}

// startsCommand reports whether what follows the start of a shell script is in the name of a command.
func startsCommand(script string) bool {
	words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(script[strings.LastIndexAny(script, ";|&(`{\n")+1:]) + hole)
	if last := words[len(words)-1]; strings.ContainsAny(last, "<>") || strings.Contains(last, "=") && precedesProgram(last) {
		return false
	}
	for len(words) > 1 && (among(words[0], "if then elif else do while until ! eval source . /c /C /k /K") || precedesProgram(words[0])) {
		words = words[1:]
	}
	return rolesOf(words)[len(words)-1] == runs
}
