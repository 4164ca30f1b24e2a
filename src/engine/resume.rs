//! What may be changed as a checkpoint is resumed.

use crate::scene::{Scene, changed_start_key};

/// Why a checkpoint of the scene `saved` cannot carry on as `wanted`, if it cannot.
pub fn refusal(saved: &Scene, wanted: &Scene) -> Option<String> {
    const WAY_OUT: &str = "leave it out, or change the scene and start again";
    let kinds = |scene: &Scene| Vec::from_iter(scene.layers.iter().map(|it| it.model.kind()));
    if kinds(saved) != kinds(wanted) {
        return Some("a checkpoint's model cannot be changed; open a scene instead".into());
    }
    let mut on_cpu = wanted.clone();
    on_cpu.fit_count(false);
    if let Some(key) =
        changed_start_key(saved, wanted).or_else(|| changed_start_key(saved, &on_cpu))
    {
        return Some(format!(
            "`{key}` affects the starting state, and differs from the checkpoint's; {WAY_OUT}"
        ));
    }
    let mut layers = wanted.layers.iter().zip(&saved.layers);
    let keeps_ages = layers.all(|(new, old)| new.model.settings().keeps_ages(new, old));
    (!keeps_ages).then(|| {
        format!(
            "the particles' ages follow from `dt` and each emitter's `life`, `rate` and `bursts`, \
             and this change would make the checkpoint's ages wrong; {WAY_OUT}"
        )
    })
}
