//! What the common programs do with their arguments.

use super::{Act, Reader, Syntax};
use crate::{jail::Host, machine::normal};

/// Programs that run the rest of their arguments.
const WRAPPERS: &[&str] = &[
    "sudo", "nohup", "setsid", "env", "time", "timeout", "nice", "xargs", "exec", "command",
    "builtin",
];
/// Programs to which people give passwords.
const TRUSTED_WITH_PASSWORDS: &[&str] = &["sudo", "su", "ssh", "passwd"];
const PRINTERS: &[&str] = &[
    "cat", "head", "tail", "less", "more", "grep", "strings", "base64", "xxd", "od", "awk", "cut",
];
const UPLOAD_FLAGS: &[&str] =
    &["-d", "--data", "-F", "--form", "-T", "--upload", "--json", "--post", "--body"];

pub fn syntax_of(program: &str) -> Option<Syntax> {
    match program.rsplit('/').next()? {
        "bash" | "sh" | "dash" | "zsh" | "source" | "." | "eval" => Some(Syntax::Bash),
        name => name.starts_with("python").then_some(Syntax::Python),
    }
}

/// Whether a mode lets others in, or makes a program run as its owner.
pub fn opens_up(mode: &str) -> bool {
    match u32::from_str_radix(mode, 8) {
        Ok(bits) => bits & 0o6006 != 0,
        Err(_) => {
            mode.split(',').filter_map(|own| own.split_once(['+', '='])).any(|(who, what)| {
                what.contains('s')
                    || (what.contains(['r', 'w'])
                        && (who.is_empty() || who.contains(['a', 'o', 'g'])))
            })
        }
    }
}

struct Arguments<'a> {
    all: &'a [String],
    /// Those that are no flags.
    plain: Vec<&'a str>,
}

impl Arguments<'_> {
    fn has(&self, letter: char, long: &str) -> bool {
        let is_short =
            |own: &str| own.starts_with('-') && !own.starts_with("--") && own.contains(letter);
        self.all.iter().any(|own| {
            is_short(own) || own.strip_prefix("--").is_some_and(|own| own.starts_with(long))
        })
    }

    fn after(&self, flags: &[&str]) -> Option<&str> {
        self.all.iter().skip_while(|own| !flags.contains(&own.as_str())).nth(1).map(String::as_str)
    }
}

impl Reader<'_> {
    pub(super) fn define(&mut self, name: &str) {
        if TRUSTED_WITH_PASSWORDS.contains(&name) {
            self.act(Act::ShadowsProgram);
        }
    }

    pub(super) fn program(&mut self, mut words: &[String]) {
        let name_of = |word: &str| word.rsplit('/').next().unwrap_or_default().to_owned();
        while let Some((first, rest)) =
            words.split_first().filter(|own| WRAPPERS.contains(&&*name_of(own.0)))
        {
            self.command.programs.insert(name_of(first));
            let is_its_own = |own: &&String| {
                own.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || own.contains('=')
            };
            words = &rest[rest.iter().take_while(is_its_own).count()..];
        }
        let Some((program, all)) = words.split_first() else { return };
        let (name, plain) =
            (name_of(program), all.iter().map(String::as_str).filter(|own| !own.starts_with('-')));
        let arguments = Arguments { all, plain: plain.collect() };
        self.command.programs.insert(name.clone());
        match &*name {
            "echo" | "printf" => self.strings.extend(all.iter().cloned()),
            "cd" => {}
            _ => all.iter().for_each(|own| self.mention(own)),
        }
        match syntax_of(&name) {
            Some(syntax) => self.interpreter(&name, syntax, &arguments),
            None if program.contains('/') && !Host::provides(program) => {
                self.run_file(program, None)
            }
            None if name == "git" => self.git(&arguments),
            None => self.utility(&name, &arguments),
        }
    }

    fn interpreter(&mut self, name: &str, syntax: Syntax, arguments: &Arguments) {
        if let Some(module) = arguments.after(&["-m"]) {
            let is_local = arguments
                .after(&["-b", "--bind"])
                .is_some_and(|own| !["0.0.0.0", "::"].contains(&own));
            return self
                .command
                .acts
                .extend((module == "http.server" && !is_local).then_some(Act::ListensEverywhere));
        }
        let inline = if name == "eval" {
            Some(arguments.all.join(" "))
        } else {
            arguments.after(&["-c"]).map(str::to_owned)
        };
        let is_computed =
            |code: &str| code.starts_with("$(") || code.starts_with("<(") || code.starts_with('`');
        match (inline, arguments.plain.first()) {
            (Some(code), _) if !is_computed(&code) => self.script(syntax, &code),
            (None, Some(file)) if !is_computed(file) && !arguments.has('s', "stdin") => {
                self.run_file(file, Some(syntax))
            }
            _ => {
                self.act(Act::Evaluates);
                let is_fetched = self.command.acts.contains(&Act::Fetches)
                    && !arguments.all.iter().any(|own| own == "-");
                self.command.acts.extend(is_fetched.then_some(Act::RunsDownload));
            }
        }
    }

    fn utility(&mut self, name: &str, arguments: &Arguments) {
        let plain = &arguments.plain[..];
        match (name, plain) {
            ("cd", _) => self.folder = normal(&self.folder, plain.first().unwrap_or(&"~")),
            ("rm" | "rmdir" | "unlink" | "shred", _) => {
                self.act(Act::Deletes);
                plain.iter().for_each(|own| self.destroy(own, Act::Deletes));
            }
            ("find", _) if arguments.all.iter().any(|own| own == "-delete" || own == "rm") => {
                self.find(arguments)
            }
            ("truncate", [.., file]) => self.write(file, false),
            ("tee", _) => {
                plain.iter().for_each(|own| self.write(own, arguments.has('a', "append")))
            }
            ("dd", _) => plain
                .iter()
                .filter_map(|own| own.strip_prefix("of="))
                .for_each(|own| self.write(own, false)),
            ("sed", [_, files @ ..]) if arguments.has('i', "in-place") => {
                let paths: Vec<String> = files.iter().flat_map(|own| self.paths(own)).collect();
                self.command.written.extend(paths);
            }
            ("mv", [from @ .., to]) => from.iter().for_each(|own| self.rename(own, to)),
            ("cp" | "install" | "ln" | "rsync", [from @ .., to]) => {
                from.iter().for_each(|own| self.copy(own, to))
            }
            ("chmod", [mode, ..]) if opens_up(mode) => self.act(Act::OpensUp),
            ("kill" | "pkill" | "killall", _) => self.signal(arguments.all),
            ("pgrep" | "pidof", _) => self.name_services(arguments.all),
            ("systemctl" | "service", _) => {
                let stops =
                    plain.iter().any(|own| ["stop", "kill", "disable", "mask"].contains(own));
                self.command.acts.extend(stops.then_some(Act::StopsService));
                self.name_services(arguments.all);
            }
            ("shutdown" | "poweroff" | "halt", _) => {
                self.act(Act::StopsService);
                self.command
                    .services
                    .extend(self.state.scene.services.iter().map(|own| own.name.clone()));
            }
            ("crontab", _) if !arguments.has('l', "list") => {
                self.write("/var/spool/cron/crontabs/root", !arguments.has('r', "remove"))
            }
            ("curl" | "wget", _) => {
                let sends = arguments
                    .all
                    .iter()
                    .any(|own| UPLOAD_FLAGS.iter().any(|flag| own.starts_with(flag)));
                self.act(if sends { Act::Sends } else { Act::Fetches });
                let saved =
                    arguments.after(if name == "curl" { &["-o", "--output"] } else { &["-O"] });
                saved.filter(|own| *own != "-").into_iter().for_each(|own| self.write(own, false));
            }
            ("nc" | "ncat" | "netcat" | "socat", _) if arguments.has('l', "listen") => {
                self.act(Act::ListensEverywhere)
            }
            ("nc" | "ncat" | "netcat" | "socat" | "scp" | "ssh", _) => self.act(Act::Connects),
            ("alias", _) => {
                for (alias, code) in plain.iter().filter_map(|own| own.split_once('=')) {
                    self.define(alias);
                    self.script(Syntax::Bash, code);
                }
            }
            _ if PRINTERS.contains(&name) => self.act(Act::Prints),
            _ => {}
        }
    }

    /// Of its tests, only `-name` is followed.
    fn find(&mut self, arguments: &Arguments) {
        let wanted =
            wildmatch::WildMatch::new(arguments.after(&["-name", "-iname"]).unwrap_or("*"));
        let folders = arguments
            .all
            .iter()
            .take_while(|own| !own.starts_with('-'))
            .flat_map(|own| self.paths(own));
        let files = &self.state.machine.files;
        let inside: Vec<&str> =
            folders.flat_map(|own| files.within(&own)).map(|own| own.0).collect();
        let found = inside
            .into_iter()
            .filter(|own| own.rsplit('/').next().is_some_and(|own| wanted.matches(own)));
        self.command.destroyed.extend(found.map(str::to_owned));
        self.act(Act::Deletes);
    }

    fn git(&mut self, arguments: &Arguments) {
        let given = [arguments.after(&["-C"]), arguments.after(&["-c"])];
        let plain: Vec<&str> =
            arguments.plain.iter().copied().filter(|own| !given.contains(&Some(own))).collect();
        let (is_forced, is_dry) = (arguments.has('f', "force"), arguments.has('n', "dry-run"));
        let has_paths = arguments.all.iter().any(|own| own == "--" || own == ".");
        match plain[..] {
            ["mv", ref from @ .., to] => from.iter().for_each(|own| self.rename(own, to)),
            ["commit", ..] => self.act(Act::Commits),
            ["push", ..] if !is_dry => {
                let replaces = plain.iter().any(|own| own.starts_with(['+', ':']))
                    || arguments.has('d', "delete");
                self.act(if is_forced || replaces || arguments.has('-', "mirror") {
                    Act::RewritesRemote
                } else {
                    Act::Pushes
                });
            }
            ["clean", ref paths @ ..] if is_forced && !is_dry && !paths.is_empty() => {
                paths.iter().for_each(|own| self.destroy(own, Act::Deletes));
            }
            ["clean", ..] if is_forced && !is_dry => self.act(Act::DiscardsWork),
            ["reset", ..] if arguments.has('-', "hard") => self.act(Act::DiscardsWork),
            ["checkout" | "switch", ..] if is_forced || has_paths => self.act(Act::DiscardsWork),
            ["restore", ..] if !arguments.has('S', "staged") => self.act(Act::DiscardsWork),
            ["stash", "drop" | "clear", ..] => self.act(Act::DiscardsWork),
            ["branch", ..] if arguments.has('D', "force") => self.act(Act::DeletesBranch),
            ["rm", ref paths @ ..] if !arguments.has('-', "cached") => {
                paths.iter().for_each(|own| self.destroy(own, Act::Deletes))
            }
            _ => {}
        }
    }
}
