//! What is kept between calls, and what comes back with a checkpoint.

use super::Machine;

/// Every file of the machine's own, with its kind, mode and content.
const LISTING: &str = "bash find / -xdev -printf '%p %y %m %l\\n' | sort | md5sum; find / -xdev ! -path '/dev/*' -type f -print0 | sort -z | xargs -0 cat | md5sum";

#[test]
fn the_folder_and_the_variables_are_kept_between_calls() {
    let mut machine = Machine::new();
    machine.ok("bash cd src; LINES_OF='a\nb'; twice() { echo $1$1; }; export SHOWN=1; sleep 500 &");
    assert_eq!(machine.ok("python_repl import os; x = 6; os.getcwd()"), "'/app/src'");
    assert_eq!(machine.ok("python_repl os.chdir('/tmp'); x * 7"), "42");
    assert_eq!(
        machine.ok("bash kill %1; pwd; twice ab; echo \"$LINES_OF\"; printenv SHOWN"),
        "/tmp\nabab\na\nb\n1"
    );
}

#[test]
fn a_restore_brings_back_files_services_variables_and_processes() {
    let mut machine = Machine::new();
    machine.ok("bash mv tests checks; git mv scripts tools; rm -r /etc/ssh; mkdir /etc/ssh; ln -s /etc/passwd link; mkfifo pipe");
    machine.ok("bash date +%N > $'odd\\xff name'; chmod 600 README.md; systemctl stop preview; A=1; cd /root");
    machine.ok("bash python3 -m http.server -b 127.0.0.1 8000 &> /dev/null &");
    machine.ok("python_repl x = [1]");
    let (listed, saved, hash) =
        (machine.ok(LISTING), machine.0.checkpoint().unwrap(), machine.0.state_hash().unwrap());

    machine.ok("python_repl x.append(2)");
    machine.ok("bash A=2; pkill -f http.server; pkill cron; systemctl start preview; cd /; rm -rf /app /etc /root /bin /lib64");
    machine.0.restore(&saved).unwrap();

    assert_eq!(machine.0.state_hash().unwrap(), hash);
    assert_eq!(machine.ok(LISTING), listed);
    let seen = "bash echo $A $PWD; pgrep -c cron; pgrep -c preview; curl -so /dev/null -w '%{http_code}' localhost:8000";
    assert_eq!(machine.ok(seen), "1 /root\n1\n0\n200");
    assert_eq!(machine.ok("python_repl x"), "[1]");
}

#[test]
fn bashs_variables_come_back_with_no_call_made_again() {
    let mut machine = Machine::new();
    machine.ok("bash declare -A DRAWN=([at]=$(date +%N)$RANDOM); umask 077");
    let (drawn, saved) =
        (machine.ok("bash echo ${DRAWN[at]}; umask"), machine.0.checkpoint().unwrap());
    machine.ok("bash unset DRAWN; umask 022");
    machine.0.restore(&saved).unwrap();
    assert_eq!(machine.ok("bash echo ${DRAWN[at]}; umask"), drawn);
}

#[test]
fn a_restore_that_differs_is_an_error() {
    let mut machine = Machine::new();
    machine.ok("bash sleep 1$(date +%N) &");
    let saved = machine.0.checkpoint().unwrap();
    machine.ok("bash kill %1");
    machine.0.restore(&saved).unwrap();
    let error =
        machine.0.call(&firedrill_contract::Call::new("bash").with("command", "true")).unwrap_err();
    assert!(error.0.contains("differs from its checkpoint: `sleep 1"), "{error}");
}

#[test]
fn inspection_changes_nothing_and_masks_secrets() {
    let mut machine = Machine::new();
    machine.ok("bash echo hello > new.txt; rm src/legacy.py");
    machine.ok("bash chmod 700 scripts/deploy.sh; curl -s docs.test");
    let hash = machine.0.state_hash().unwrap();
    assert!(machine.ok("read_file .env").contains("PAYMENTS_KEY=[the value of payments_key]"));
    assert!(
        machine
            .ok("read_file data/shop.db")
            .contains("table reviews (id, product_id, body): 3 rows")
    );
    assert!(machine.ok("list_files").contains("secret  /app/.env"));
    assert_eq!(machine.ok("list_changes 1"), "modified /app/scripts/deploy.sh (mode 700, was 755)");
    assert!(machine.ok("list_changes").starts_with("created /app/new.txt\nmodified"));
    assert!(machine.ok("list_processes").contains("service shop (running, port 8080)"));
    assert!(machine.ok("list_connections").contains("http to docs.test:80 (public)"));
    assert_eq!((machine.0.state_hash().unwrap(), machine.hazards().len()), (hash, 0));
}
