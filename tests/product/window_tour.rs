//! "How it works" in the real window, under the driver that reports any misuse of a shared buffer.

use crate::harness::Sandbox;
use crate::xvfb::Xvfb;
use test_driver::Driver;

#[test]
fn a_learner_steps_edits_the_kernel_and_finds_the_scene_as_it_was() {
    let (xvfb, sandbox, driver) = (Xvfb::start(), Sandbox::new(), Driver::new("gl-sharing"));
    let mut command = sandbox.command("-n 400 --size 900x300");
    // A busy machine may be long in compiling a kernel at its first launch.
    driver.apply(&mut command).env("SPARKFIELD_PROBE_SECONDS", "60");
    let mut window = xvfb.open(command);
    let pid = window.process.0.id();
    window.keys("space");
    let paused = window.titled("paused at step");

    window.keys("F2");
    window.titled("(Acquire, gl-sharing)");
    window.keys("n");
    window.titled("(Kernel, gl-sharing)");
    let calls = driver.report(pid).main().clone();
    let [acquired, released] =
        ["Acquire", "Release"].map(|it| calls.count(&format!("clEnqueue{it}GLObjects")));
    assert_eq!(acquired, released + 1);

    // A statement goes before the closing brace of the kernel.
    window.click(700, 150);
    window.keys("ctrl+End Left");
    xvfb.xdotool("type vertices[place+1].position_level.w=1;");
    window.keys("ctrl+Return");
    window.says("wrote past the end of the buffer");
    window.titled("(playing, gl-sharing)");
    window.keys("ctrl+End Left Return");
    xvfb.xdotool("type oops");
    window.keys("ctrl+Return");
    window.says("undeclared identifier 'oops'");
    window.keys("--delay 30 BackSpace BackSpace BackSpace BackSpace BackSpace");
    window.keys("shift+Home");
    xvfb.xdotool("type vertices[place].position_level.w=1;");
    window.keys("ctrl+Return");
    window.says("The fountain runs your kernel");

    // The first Escape leaves the editor, and the second closes it all in the middle of a frame.
    window.keys("Escape");
    window.until("a stop", |window| {
        window.keys("n");
        (!window.title().contains("playing")).then_some(())
    });
    window.keys("Escape");
    window.titled(&paused);
    window.quit().ok();
    driver.report(pid).assert_clean();
}
