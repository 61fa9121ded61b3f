//! Runs that are killed, interrupted, short of disk or in each other's way.

use std::{
    fs,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{Cohort, Folder, Outcome};

const CHECKPOINT: &str = "scan/.candidates.parquet.checkpoint";
/// Far longer than any test waits.
const ENDLESS: &str = "scan c.bed --order 4 --out scan";

fn folder(variants: usize) -> Folder {
    let folder = Folder::new();
    Cohort::random(variants, 400, 1).plant(&[3, 30]).write_bed(&folder, "c");
    folder
}

/// A run that is killed when the test is done with it.
struct Running(Child);

impl Running {
    fn start(folder: &Folder, arguments: &str) -> Self {
        Self(folder.command(arguments).stderr(Stdio::null()).spawn().unwrap())
    }

    fn wait_for(&mut self, happened: impl Fn() -> bool) {
        while !happened() {
            assert!(self.0.try_wait().unwrap().is_none(), "the run ended first");
            sleep(Duration::from_millis(2));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn a_scan_killed_at_twenty_random_moments_gives_the_same_rows() {
    let (folder, scan) = (folder(220), "scan c.bed --order 3 --top 20 --checkpoint-every 0.01 --out");
    let started = Instant::now();
    folder.run(&format!("{scan} whole"));
    let (whole, mut random) = (started.elapsed(), ChaCha8Rng::seed_from_u64(1));
    let check_what_is_visible = || {
        for name in folder.list("scan").iter().filter(|name| !name.starts_with('.')) {
            match name.ends_with(".parquet") {
                true => assert_eq!(folder.rows(&format!("scan/{name}")), folder.rows(&format!("whole/{name}"))),
                false => assert!(folder.read(&format!("scan/{name}")).trim_end().ends_with("</html>")),
            }
        }
    };
    let mut first = Running::start(&folder, &format!("{scan} scan"));
    first.wait_for(|| folder.path(CHECKPOINT).exists());
    drop(first);
    for _ in 1..20 {
        let running = Running::start(&folder, &format!("{scan} scan"));
        sleep(whole.mul_f64(random.random_range(0.0..0.25)));
        drop(running);
        check_what_is_visible();
    }
    folder.run(&format!("{scan} scan"));
    assert_eq!(folder.list("scan"), folder.list("whole"));
    check_what_is_visible();
}

#[test]
fn a_checkpoint_serves_only_the_same_search() {
    let (folder, mut cohort) = (Folder::new(), Cohort::random(220, 400, 1));
    cohort.write_bed(&folder, "c");
    // Two controls trade calls, which changes no count.
    let differing = cohort.calls.iter_mut().find(|calls| calls[0] != calls[2]).unwrap();
    differing.swap(0, 2);
    cohort.write_bed(&folder, "d");
    let score = "score --order 3 --checkpoint-every 0.01 --out scan/candidates.parquet";
    Running::start(&folder, &format!("{score} c.bed --top 20")).wait_for(|| folder.path(CHECKPOINT).exists());
    let saved = fs::read(folder.path(CHECKPOINT)).unwrap();
    let resumes = |options: &str, saved: &[u8]| {
        folder.write(CHECKPOINT, saved);
        folder.run(&format!("{score} {options}")).stderr.contains("Resuming")
    };
    assert!(resumes("c.bed --top 20 --threads 1", &saved));
    assert!(!resumes("c.bed --top 21", &saved));
    assert!(!resumes("d.bed --top 20", &saved));
    assert!(!resumes("c.bed --top 20", &saved[..saved.len() / 2]));
    assert!(!folder.path(CHECKPOINT).exists());
}

#[test]
fn a_signal_saves_the_search_and_ends_the_run() {
    for (signal, status) in [("-INT", 130), ("-TERM", 143)] {
        let folder = folder(1000);
        let log = fs::File::create(folder.path("log")).unwrap();
        let mut running = Running(folder.command(ENDLESS).stderr(log).spawn().unwrap());
        running.wait_for(|| folder.read("log").contains("will take about"));
        Outcome::of(Command::new("kill").args([signal, &running.0.id().to_string()])).exits(0);
        assert_eq!(running.0.wait().unwrap().code(), Some(status));
        assert!(folder.read("log").contains("the same command resumes it"), "{}", folder.read("log"));
        assert_eq!(folder.list("scan"), [".candidates.parquet.checkpoint"]);
    }
}

#[test]
fn a_second_run_into_a_folder_is_turned_away() {
    let folder = folder(1000);
    let mut first = Running::start(&folder, ENDLESS);
    first.wait_for(|| folder.list("scan/.scan.partial").len() > 1);
    folder.fail("scan c.bed --out scan").says(&["another run"]);
    assert!(folder.list("scan/.scan.partial").len() > 1);
}

#[test]
fn a_failed_write_keeps_the_earlier_outputs() {
    let folder = folder(60);
    folder.run("scan c.bed --top 3 --out scan");
    let contents =
        || Vec::from_iter(folder.list("scan").iter().map(|name| fs::read(folder.path("scan").join(name)).ok()));
    let before = contents();
    for arguments in ["scan c.bed --out scan", "score c.bed --out scan/candidates.parquet"] {
        // A limit on the size of a file fails a write just as a full disk does.
        let mut limited = Command::new("sh");
        limited.args(["-c", &format!("ulimit -f 40; exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_epistream")]);
        Outcome::of(limited.current_dir(folder.path("")))
            .exits(1)
            .says(&["scan/candidates.parquet: cannot be written"]);
        assert!(contents() == before);
    }
}

#[test]
fn a_place_that_cannot_be_written_is_noticed_before_the_search() {
    let folder = folder(1000);
    folder.fail("scan c.bed --order 4 --out c.bim/scan").says(&["c.bim/scan", "cannot be written"]);
    folder.fail("score c.bed --order 4 --out c.bim/s.parquet").says(&["c.bim/s.parquet", "cannot be written"]);
    folder.fail("score c.bed --order 4 --out .").says(&["is a folder"]);
}

#[test]
fn permutations_resume_after_a_kill() {
    let folder = folder(60);
    folder.run("score c.bed --top 5 --out candidates.parquet");
    let test = "test c.bed --candidates candidates.parquet --permutations 300 --checkpoint-every 0.001 --out";
    folder.run(&format!("{test} whole.parquet"));
    Running::start(&folder, &format!("{test} resumed.parquet"))
        .wait_for(|| folder.path(".resumed.parquet.checkpoint").exists());
    folder.run(&format!("{test} resumed.parquet")).says(&["Resuming"]);
    let [whole, resumed] = ["whole.parquet", "resumed.parquet"].map(|name| folder.metadata(name)["findings"].clone());
    assert_eq!(whole, resumed);
}
