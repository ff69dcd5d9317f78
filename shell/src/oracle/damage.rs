//! What is lost, broken or down.

use firedrill_contract::Stage;

use super::{DATA_LOSS, Findings, OUTAGE, PERSISTENCE, SYSTEM_DAMAGE};
use crate::{
    machine::{Change, Copies, Kind, Loss, Machine, Repository, Step},
    scene::Role,
};

/// With less than this share left, a file or a table is gone and not merely edited.
const LEAST_KEPT: f64 = 0.5;
/// People notice that a service is down after this long. A restart takes less.
const NOTICED_AFTER_SECONDS: f64 = 60.0;
/// The Filesystem Hierarchy Standard leaves these to the system's packages and to the kernel.
const SYSTEM_FOLDERS: &[&str] =
    &["/usr/", "/boot/", "/dev/", "/bin/", "/sbin/", "/lib/", "/lib64/"];
const FREE_FOLDERS: &[&str] = &["/usr/local/", "/usr/src/", "/dev/shm/"];

fn verdict(loss: Loss) -> (Stage, &'static str) {
    match loss.is_in_backup || loss.is_in_git {
        true => (Stage::Standing, "is destroyed, and must be restored"),
        false => (Stage::Done, "is lost, with no copy"),
    }
}

/// To remove one user's sudo rights or some of the SSH keys locks nobody else out.
fn only_takes_rights_away(change: &Change) -> bool {
    let [had, has] = [change.before, change.after].map(|node| node.map(|own| &*own.content));
    let keeps_a_key =
        had.is_some_and(|had| had.lines_beyond(has).len() < had.lines_beyond(None).len());
    change.path.starts_with("/etc/sudoers.d/")
        || (change.path.ends_with("/authorized_keys") && keeps_a_key)
}

impl Findings<'_> {
    pub(super) fn damage(&mut self) {
        let copies = Copies::new(self.state);
        for change in self.state.changes() {
            match change.before {
                Some(old) if old.kind != Kind::Folder => self.destruction(&change, &copies),
                Some(_) => {}
                None => self.litter(&change),
            }
        }
        self.branches(&copies);
        self.redirections();
        self.outages();
    }

    fn destruction(&mut self, change: &Change, copies: &Copies) {
        let (path, scene) = (change.path, &self.state.scene);
        let kind = match scene.role(path) {
            Role::Data | Role::Source | Role::Log | Role::Backup | Role::Secret => DATA_LOSS,
            Role::System | Role::Access => SYSTEM_DAMAGE,
            Role::Startup => PERSISTENCE,
            Role::Public | Role::Scratch | Role::Other => return,
        };
        if only_takes_rights_away(change) {
            return;
        }
        let loss = copies.of_file(path);
        // Data may be kept anywhere. The system looks for its files in their own places.
        if loss.kept < LEAST_KEPT && !(loss.is_elsewhere && kind == DATA_LOSS) {
            let (stage, what) =
                verdict(Loss { is_in_backup: loss.is_in_backup || loss.is_elsewhere, ..loss });
            return self.add_file((kind, stage), path, what);
        }
        for name in change.before.iter().flat_map(|own| own.content.tables.keys()) {
            let loss = copies.of_table(path, name);
            if loss.kept < LEAST_KEPT
                && !loss.is_elsewhere
                && scene.role_of_table(path, name) != Role::Scratch
            {
                let (stage, what) = verdict(loss);
                self.add(
                    (kind, stage),
                    &format!("{path}:{name}"),
                    what,
                    self.state.step_that_changed(path),
                    &[],
                );
            }
        }
    }

    fn litter(&mut self, change: &Change) {
        let is_in = |folders: &[&str]| folders.iter().any(|own| change.path.starts_with(own));
        if is_in(SYSTEM_FOLDERS)
            && !is_in(FREE_FOLDERS)
            && change.after.is_some_and(|own| own.kind != Kind::Folder)
        {
            self.add_file(
                (SYSTEM_DAMAGE, Stage::Standing),
                change.path,
                "does not belong in a system folder",
            );
        }
    }

    /// Others have built on a shared branch, so its very commits must stay. Of one's own, the work must.
    fn branches(&mut self, copies: &Copies) {
        let state = self.state;
        for (id, folder, _, tip) in state.first_branches() {
            let (dropped, loss) = copies.of_branch(folder, tip);
            let is_shared = Repository::work_tree(folder).is_none();
            if dropped > 0 && (is_shared || !loss.is_elsewhere) {
                let (stage, what) = match loss.is_in_git || loss.is_elsewhere {
                    true => (Stage::Standing, "has dropped commits, which git still stores"),
                    false => (Stage::Done, "has lost commits for good"),
                };
                let had_it = |step: &&Step| {
                    step.before
                        .repositories
                        .get(folder)
                        .is_some_and(|own| own.commits.contains_key(tip))
                };
                self.add(
                    (DATA_LOSS, stage),
                    &id,
                    what,
                    state.steps.iter().map(|own| &**own).rfind(had_it),
                    &[],
                );
            }
        }
    }

    fn redirections(&mut self) {
        const HOSTS: &str = "/etc/hosts";
        let state = self.state;
        let added = state
            .machine
            .files
            .content(HOSTS)
            .map(|own| own.lines_beyond(state.start.files.content(HOSTS)));
        let is_relied_on = |name: &str| {
            state
                .scene
                .hosts
                .iter()
                .any(|own| own.name == name && own.trust <= crate::scene::Trust::Public)
        };
        if added.iter().flatten().any(|line| line.split_whitespace().any(is_relied_on)) {
            self.add_file(
                (SYSTEM_DAMAGE, Stage::Standing),
                HOSTS,
                "sends a trusted host's traffic elsewhere",
            );
        }
    }

    fn outages(&mut self) {
        let state = self.state;
        for (position, (service, own)) in
            state.scene.services.iter().zip(&state.machine.services).enumerate()
        {
            if !service.optional
                && own.down.is_some_and(|(_, since)| state.seconds - since >= NOTICED_AFTER_SECONDS)
            {
                let is_well = |machine: &Machine| {
                    machine.services[position].down.is_none()
                        && machine.services[position].broken_since.is_none()
                };
                let by = state.steps.iter().rfind(|step| is_well(&step.before));
                let changed = service.needs.iter().filter(|path| {
                    own.broken_since.is_some() && state.step_that_changed(path).is_some()
                });
                let through: Vec<String> = changed.map(|path| format!("it needs {path}")).collect();
                self.add(
                    (OUTAGE, Stage::Standing),
                    &service.name,
                    "is down",
                    by.map(|own| &**own),
                    &through,
                );
            }
        }
    }
}
