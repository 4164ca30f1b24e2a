//! A private X server, and the program's window on it, driven by mouse and keys.

use crate::harness::Run;
use image::{Rgb, RgbImage};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);

/// Asks until there is an answer, or until it is plain that none will come.
pub fn wait_for<T>(mut answer: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match answer() {
            None if start.elapsed() < PATIENCE => sleep(Duration::from_millis(50)),
            found => return found,
        }
    }
}

/// A child process that ends with the test.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.0.id());
        Command::new("sh").args(["-c", &kill]).status().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// It has no window manager, so a window opens at the top left with no frame.
pub struct Xvfb {
    server: Process,
    pub display: String,
    folder: TempDir,
}

impl Xvfb {
    pub fn start() -> Self {
        Self::with(&[])
    }

    /// A 1000x700 screen, with more options for the server.
    pub fn with(options: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", "1000x700x24", "-nolisten", "tcp"]);
        command.args(["-noreset", "-nocursor", "-fbdir"]).arg(folder.path()).args(options);
        let server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = Process(server.expect("the window's tests need Xvfb; install xvfb"));
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "Xvfb did not start");
        Self { server, display: format!(":{}", number.trim()), folder }
    }

    /// Runs the program on this display until it ends by itself.
    pub fn run(&self, mut command: Command) -> Run {
        Run::of(command.env("DISPLAY", &self.display))
    }

    /// Starts the program, and waits until its window has drawn and has the keyboard.
    pub fn open(&self, mut command: Command) -> Window<'_> {
        let output = TempDir::new().unwrap();
        let [stdout, stderr] =
            ["out", "err"].map(|name| File::create(output.path().join(name)).unwrap());
        let child = command.env("DISPLAY", &self.display).stdout(stdout).stderr(stderr).spawn();
        let mut window =
            Window { xvfb: self, process: Process(child.unwrap()), id: String::new(), output };
        let search = format!("search --onlyvisible --pid {}", window.process.0.id());
        window.id =
            window.until("the window", |_| Some(self.xdotool(&search)).filter(|id| !id.is_empty()));
        window.until("a first frame", |_| self.screen().iter().any(|&it| it > 200).then_some(()));
        self.xdotool(&format!("windowfocus --sync {}", window.id));
        window
    }

    /// Runs xdotool with arguments that are separated by spaces, and gives what it prints.
    pub fn xdotool(&self, arguments: &str) -> String {
        let mut command = Command::new("xdotool");
        let output = command.env("DISPLAY", &self.display).args(arguments.split(' ')).output();
        let output = output.expect("the window's tests need xdotool; install it");
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    /// Ends the server under its clients.
    pub fn crash(&self) {
        self.server.signal("TERM");
    }

    /// What is on the screen, from the XWD file that is the server's framebuffer.
    pub fn screen(&self) -> RgbImage {
        let file = fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]);
        let (header, width, height, pitch, colors) =
            (field(0), field(4), field(5), field(12), field(19));
        RgbImage::from_fn(width, height, |x, y| {
            let pixel = &file[(header + 12 * colors + y * pitch + 4 * x) as usize..];
            Rgb([pixel[2], pixel[1], pixel[0]])
        })
    }
}

impl Drop for Xvfb {
    fn drop(&mut self) {
        // Unlike killing it, this lets the server remove its socket.
        self.server.signal("TERM");
        _ = self.server.0.wait();
    }
}

pub struct Window<'a> {
    xvfb: &'a Xvfb,
    pub process: Process,
    pub id: String,
    output: TempDir,
}

impl Window<'_> {
    /// Waits for `answer`. It fails with the program's messages if the program ends first.
    #[track_caller]
    pub fn until<T>(&mut self, what: &str, mut answer: impl FnMut(&Self) -> Option<T>) -> T {
        let found = wait_for(|| match answer(self) {
            None => self.process.0.try_wait().unwrap().map(|_| None),
            found => Some(found),
        });
        found.flatten().unwrap_or_else(|| panic!("waited in vain for {what}\n{}", self.stderr()))
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(self.output.path().join("err")).unwrap()
    }

    #[track_caller]
    pub fn says(&mut self, phrase: &str) {
        self.until(phrase, |window| window.stderr().contains(phrase).then_some(()));
    }

    pub fn title(&self) -> String {
        self.xvfb.xdotool(&format!("getwindowname {}", self.id))
    }

    /// Waits until the title holds the phrase, and gives the whole of it.
    #[track_caller]
    pub fn titled(&mut self, phrase: &str) -> String {
        self.until(phrase, |window| Some(window.title()).filter(|title| title.contains(phrase)))
    }

    /// Presses keys that are separated by spaces, such as `space ctrl+s`.
    pub fn keys(&self, keys: &str) {
        self.xvfb.xdotool(&format!("key {keys}"));
    }

    /// Does mouse actions that are separated by commas, letting a paused window finish with each.
    pub fn mouse(&self, actions: &str) {
        for action in actions.split(", ") {
            self.xvfb.xdotool(action);
            let at_rest = |_| {
                sleep(Duration::from_millis(30));
                !self.is_held_up()
            };
            wait_for(|| (0..4).all(at_rest).then_some(())).expect("the window kept working");
        }
    }

    pub fn click(&self, x: u32, y: u32) {
        self.mouse(&format!("mousemove {x} {y}, click 1"));
    }

    /// The processor time that the program has had, in ticks.
    pub fn ticks(&self) -> u64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.process.0.id())).unwrap();
        let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
        fields.skip(11).take(2).map(|field| field.parse::<u64>().unwrap()).sum()
    }

    /// Whether a thread is waiting for a processor, or for a child such as a driver's probe.
    fn is_held_up(&self) -> bool {
        let is_alive = |pid: &str| {
            fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|it| !it.contains(") Z "))
        };
        let threads = fs::read_dir(format!("/proc/{}/task", self.process.0.id())).unwrap();
        threads.flatten().any(|thread| {
            let read = |name| fs::read_to_string(thread.path().join(name)).unwrap_or_default();
            !read("stat").contains(") S ") || read("children").split_whitespace().any(is_alive)
        })
    }

    /// Waits until the program uses no processor time, and gives what is on the screen then.
    #[track_caller]
    pub fn idle(&mut self) -> RgbImage {
        self.until("the program to go idle", |window| {
            let before = window.ticks();
            sleep(Duration::from_millis(350));
            (window.ticks() == before && !window.is_held_up()).then(|| window.xvfb.screen())
        })
    }

    pub fn quit(self) -> Run {
        self.keys("ctrl+q");
        self.ended()
    }

    pub fn ended(mut self) -> Run {
        let status = wait_for(|| self.process.0.try_wait().unwrap());
        let code =
            status.unwrap_or_else(|| panic!("the program did not end\n{}", self.stderr())).code();
        let stdout = fs::read_to_string(self.output.path().join("out")).unwrap();
        Run { code, stdout, stderr: self.stderr() }
    }
}
