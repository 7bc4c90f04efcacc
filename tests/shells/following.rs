//! Programs inside programs: what was meant for one never reaches another.

use ptyfence::{
    Delivery, Event, Origin, Profile, SessionManager, SessionSpec, Submission, TurnEnd, WaitReason, WhenBusy,
};

use crate::shell::*;
use crate::support::{Agent, PATIENCE, PROFILE, Point, Steer, eventually};

fn following(shell: Shell) -> Session {
    shell.home("").with(".zshrc", "PS1='z%% '").start(SessionSpec::new(shell.program()).follow(true))
}

/// `text` takes the session to the program that `profile` reads.
#[track_caller]
fn leads_to(session: &Session, text: &str, profile: &str) {
    let mut events = session.manager.subscribe(&session.handle).unwrap();
    let before = session.ready().fence;
    let outcome = session.run(text);
    let got = (outcome.end, outcome.exit_code, outcome.end_origin);
    assert_eq!(got, (TurnEnd::Finished, None, Some(Origin::Process)), "{text}: {}", session.describe());
    while !matches!(events.recv_timeout(PATIENCE).unwrap(), Event::ProgramChanged { profile: new, .. } if new == profile)
    {
    }
    for submission in [Submission::new("never"), Submission::new("never").fence(before)] {
        let error = session.manager.submit_guarded(&session.handle, submission).unwrap_err();
        assert_eq!((error.code(), error.delivery()), ("ProgramChanged", Delivery::NotWritten));
    }
    assert_eq!(session.manager.enqueue(&session.handle, "never").unwrap_err().code(), "ProgramChanged");
    assert_eq!(session.ready().profile, profile);
}

#[test]
#[ignore = "needs tests/shells/install"]
fn into_other_programs_and_back() {
    each(&[Bash, Zsh, Fish3, Fish4], |&shell| {
        let session = following(shell);
        let own = shell.pick("bash", "zsh", "fish");
        leads_to(&session, "zsh", "zsh");
        assert_eq!(session.reply("echo $ZSH_NAME"), "zsh");
        leads_to(&session, "python3 -q", "python");
        assert_eq!(session.reply("6 * 7"), "42");
        leads_to(&session, "exit()", "zsh");
        leads_to(&session, "exit", own);
        session.gives("echo one; false", "one", 1);
        leads_to(&session, &format!("env XDG_CONFIG_HOME=$HOME/other {}", Fish4.program()), "fish");
        session.gives("echo one; false", "one", 1);
        leads_to(&session, "exit", own);
        session.gives("echo two", "two", 0);
    });
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_line_is_confirmed_if_its_program_takes_it_and_leaves_during_a_look() {
    let holds_enter = "PS1='z%% '; hold() { : >held; until [ -e go ]; do sleep 0.01; done; zle .accept-line }; zle -N accept-line hold";
    let home = Bash.home("").with(".zshrc", holds_enter);
    let [held, go, left] = ["held", "go", "left"].map(|name| home.path(name));
    // This point comes after the output has been taken in, and before the look at the processes.
    let manager = SessionManager::builder().at_fault_points(move |_, point| {
        if point == "read" && held.exists() {
            std::fs::write(&go, "").unwrap();
            eventually("zsh has left", || left.exists());
        }
    });
    let session = home.spawn_by(manager.build(), |spec| spec, SessionSpec::new("bash").follow(true));
    leads_to(&session, "zsh; >left", "zsh");
    leads_to(&session, "exit", "bash");
}

#[test]
fn following_is_off_by_default_and_a_profile_can_turn_it_on() {
    let bash = Bash.with("");
    let turn = bash.submit("bash");
    bash.until("prompted", |seen| seen.screen.matches("me$").count() == 2);
    bash.write("exit 3\r");
    assert_eq!(bash.outcome(turn).exit_code, Some(3));

    let profile = Profile::from_toml("version = 1\nextends = 'bash'\nfollow = true").unwrap();
    leads_to(&Bash.home("").start(SessionSpec::new("bash").profile(profile)), "bash", "bash");
}

#[test]
#[ignore = "needs tests/shells/install"]
fn a_program_that_only_runs_a_script_is_a_command() {
    let bash = following(Bash);
    bash.gives("python3 -c 'import tty, time; tty.setcbreak(0); print(1); time.sleep(0.3)'; stty sane", "1", 0);
    bash.gives("bash -c 'exit 3'", "", 3);
    let turn = bash.submit("(read -e -p 'sub$ '; exit 4)");
    bash.until("prompted", |seen| seen.screen.contains("\nsub$"));
    bash.write("\r");
    assert_eq!(bash.outcome(turn).exit_code, Some(4));
}

#[test]
#[ignore = "needs tests/shells/install"]
fn what_waits_for_one_program_fails_when_it_leaves() {
    let bash = following(Bash);
    leads_to(&bash, "python3 -q", "python");
    bash.submit("import os, time; any(time.sleep(0.02) for _ in iter(lambda: os.path.exists('go'), True)); exit()");
    let queued = bash.manager.enqueue(&bash.handle, "echo queued >log").unwrap();
    std::thread::scope(|scope| {
        let submission = Submission::new("echo waiting >log").when_busy(WhenBusy::Wait);
        let waiting = scope.spawn(|| bash.manager.submit_guarded(&bash.handle, submission));
        std::fs::write(bash.home.path("go"), "").unwrap();
        assert_eq!(waiting.join().unwrap().unwrap_err().code(), "ProgramChanged");
    });
    assert_eq!(queued.wait(PATIENCE).unwrap().unwrap_err().code(), "ProgramChanged");

    leads_to(&bash, "python3 -q", "python");
    bash.run("import os, threading, time");
    bash.run("threading.Thread(target=lambda: any(time.sleep(0.02) for _ in iter(lambda: os.path.exists('go'), False)) or os.abort()).start()");
    bash.ready();
    let staged = bash.must(bash.manager.stage(&bash.handle, "echo staged >log"));
    std::fs::remove_file(bash.home.path("go")).unwrap();
    bash.until("came back", |seen| seen.profile == "bash");
    assert_eq!(bash.manager.submit_staged(&bash.handle, &staged).unwrap_err().code(), "ProgramChanged");
    bash.gives("echo one", "one", 0);
    assert!(!bash.home.path("log").exists());
}

#[test]
#[ignore = "needs tests/shells/install"]
fn the_shell_is_not_ready_until_the_rest_of_its_command_has_run() {
    let bash = following(Bash);
    leads_to(&bash, "python3 -q; until [ -e go ]; do sleep 0.02; done", "python");
    bash.run("exit()");
    bash.until("went on", |seen| seen.profile == "bash" && seen.state.is_busy());
    std::fs::write(bash.home.path("go"), "").unwrap();
    bash.gives("echo one", "one", 0);
    leads_to(&bash, "exec zsh", "zsh");
    assert_eq!(bash.reply("echo $ZSH_NAME"), "zsh");
}

#[test]
fn an_agent_that_a_person_starts_gets_no_answer_until_the_host_has_seen_it() {
    let (agent, text) = (Agent::new(), std::fs::read_to_string(PROFILE).unwrap());
    let profile = Profile::from_toml(&format!("programs = ['scripted-agent']\n{text}")).unwrap();
    let spec =
        SessionSpec::new("bash").follow(true).follow_with(profile.clone()).auto_answer(WaitReason::Permission, "Yes");
    let bash = Bash.home("").start(spec);
    bash.write(&(agent.command([]).map(|word| format!("'{word}'")).join(" ") + "\r"));
    bash.until("followed", |seen| seen.profile == profile.name());
    agent.steer([Steer::permission()]);
    bash.until("asked", |seen| seen.dialog.is_some());
    let unanswered = bash.manager.wait_ready(&bash.handle, std::time::Duration::from_secs(1));
    assert!(unanswered.is_err() && agent.log().answers().is_empty());
    bash.interrupt();

    agent.steer([Steer::At(Point::Turn, vec![Steer::permission()])]);
    bash.submit("hello");
    let log = agent.until(|log| log.answers().contains(&"Yes"));
    assert_eq!(log.turns(), ["hello"]);
}

#[cfg(feature = "tmux")]
#[test]
#[ignore = "needs tests/shells/install"]
fn the_next_host_follows_too() {
    let home = Bash.home("");
    let tmux = ptyfence::Tmux::new(home.path("tmux"));
    let mut bash = home.start(SessionSpec::new("bash").follow(true).held_by(tmux.clone()));
    leads_to(&bash, "python3 -q", "python");
    bash.manager.shutdown().unwrap();
    bash.manager = ptyfence::SessionManager::new();
    bash.manager.adopt(&tmux, bash.handle.session()).unwrap();
    assert_eq!((bash.ready().profile.as_str(), bash.reply("6 * 7").as_str()), ("python", "42"));
    leads_to(&bash, "exit()", "bash");
    bash.gives("false", "", 1);
}

#[test]
fn a_shell_that_replaces_itself_with_its_own_kind_is_another_program() {
    let bash = Bash.home("").start(SessionSpec::new("bash").follow(true));
    let turn = bash.submit("until [ -e go ]; do sleep 0.02; done; exec bash --norc");
    bash.must(bash.manager.enqueue(&bash.handle, "touch leaked"));
    std::fs::write(bash.home.path("go"), "").unwrap();
    assert_eq!(bash.outcome(turn).exit_code, None);
    assert_eq!(bash.reply("ls leaked 2>&- || echo none"), "none");
}
