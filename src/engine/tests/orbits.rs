use super::*;

#[test]
fn trails_outlast_edits_and_a_change_of_device_but_not_a_new_start() {
    let set = ["particles=9", "look.labels=none", "look.sky=0", "look.size=0"];
    let mut engine = engine("solar-system", &set, &options("cpu", Renderer::Auto));
    let light_after = |engine: &mut Engine, steps| {
        run(engine, steps);
        engine.light().0
    };
    let trails = light_after(&mut engine, 500);
    assert!(trails > 1e-4, "{trails}");
    for change in ["look.brightness=2", "model.g=39.5", "dt=0.002"] {
        engine
            .edit(builtin::scene("solar-system", &[&set[..], &[change]].concat()).unwrap())
            .unwrap();
        assert_eq!(light_after(&mut engine, 0), trails, "{change}");
    }
    engine.switch(&options("0", Renderer::Auto)).unwrap();
    assert_eq!(light_after(&mut engine, 0), trails);
    engine.open(engine.run().source()).unwrap();
    assert_eq!(light_after(&mut engine, 0), 0.0);
}
