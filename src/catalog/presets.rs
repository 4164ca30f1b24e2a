//! What the editor adds to a scene: objects that show at once what they do, sized and placed for
//! that scene. `assets/presets.toml` has their values.

use super::{builtin, parse};
use crate::scene::fields::{self, Field};
use crate::scene::objects::{Address, LAYERS};
use crate::scene::placement::{self, Placement, rounded, tidy};
use crate::scene::role::Role;
use crate::scene::schema::{Describe, Key, widen};
use crate::scene::{Layer, Scene};
use glam::Vec3;
use std::sync::LazyLock;
use toml::Table;

static PRESETS: LazyLock<Table> =
    LazyLock::new(|| include_str!("../../assets/presets.toml").parse().unwrap_or_default());

fn preset(path: &[&str]) -> Option<&'static Table> {
    path.iter().try_fold(&*PRESETS, |table, key| table.get(*key)?.as_table())
}

/// The part of a scene that new objects go into. Presets are written for a stage that reaches from
/// -1 to 1 m along x and y, and from 0 to 2 m along z.
struct Stage {
    /// The middle of its floor.
    origin: Vec3,
    half_size: Vec3,
}

impl Stage {
    /// The tank of the object's layer or of any layer, and otherwise the middle of the view.
    fn of(scene: &Scene, address: &Address) -> Self {
        let tank = |layer: &Layer| layer.model.settings().tank();
        let tank = match address.layer_index() {
            Some(index) => scene.layers.get(index).and_then(tank),
            None => scene.layers.iter().find_map(tank),
        };
        if let Some([low, high]) = tank {
            return Self {
                origin: low.midpoint(high).with_z(low.z),
                half_size: 0.5 * (high - low),
            };
        }
        let (camera, look) = (&scene.camera, &scene.look);
        let half = 0.6 * camera.distance / camera.focal_length();
        let half = rounded(half, 10.0 * half);
        let above_ground = camera.target.z - look.ground_level;
        let sees_ground = look.ground > 0.0 && (0.0..2.5 * half).contains(&above_ground);
        let floor = if sees_ground { look.ground_level } else { camera.target.z - half };
        let half_size = Vec3::new(half, half, (camera.target.z - floor).max(0.5 * half));
        Self { origin: camera.target.with_z(floor), half_size }
    }

    fn length(&self) -> f32 {
        self.half_size.min_element()
    }

    /// The factor on a value in this unit. Gravity stays the same, so times go as the root of lengths.
    fn factor(&self, unit: &str) -> f32 {
        self.length().powf(match unit {
            "m" => 1.0,
            "m³" => 3.0,
            "m/s" | "s" => 0.5,
            "1/s" => -0.5,
            _ => 0.0,
        })
    }

    /// Takes an object from the presets' stage onto this one.
    fn fit(&self, object: &mut dyn Describe) {
        let (length, has_position) = (self.length(), Placement::of(object).position.is_some());
        fields::each(object, |key, field| match (field, self.factor(key.unit)) {
            (Field::List(list, _), _) => (0..list.count()).for_each(|it| self.fit(list.item(it))),
            (Field::Vector(place), _) if key.role() == Role::Position && has_position => {
                *place = (self.origin + *place * self.half_size).map(|it| rounded(it, length));
            }
            (_, 1.0) => {}
            (Field::Number(value), factor) => *value = rounded(*value * factor, *value * factor),
            (Field::Vector(value), factor) => *value = tidy(*value * factor),
            (Field::Points(points), factor) => {
                points.iter_mut().for_each(|it| *it = it.map(|it| rounded(it * factor, length)));
            }
            _ => {}
        });
    }
}

/// What can be added to a list: each of its shapes or kinds, and then its other presets. A list with
/// only one sort of object has the empty word.
pub fn kinds(scene: &Scene, owner: &Address, list: &str) -> Vec<&'static str> {
    let mut kinds = scene.kinds_in(owner, list).map_or_else(|| vec![""], |kinds| kinds.names);
    let presets = preset(&["add", list]).into_iter().flat_map(Table::keys).map(String::as_str);
    kinds.extend(Vec::from_iter(presets.filter(|it| *it != "any" && !kinds.contains(it))));
    kinds
}

/// Adds an object of one of the [`kinds`] to a list.
pub fn add(scene: &mut Scene, owner: &Address, list: &str, kind: &str) -> Option<Address> {
    let address = scene.add(owner, list)?;
    let stage = Stage::of(scene, &address);
    if let Some(kinds) = scene.with_object(&address, fields::kinds)? {
        let choice = one_key(kinds.key, kind);
        scene.assign(&address, &if list == LAYERS { one_key("model", choice) } else { choice });
    }
    if let Some(index) = address.layer_index().filter(|_| list == LAYERS) {
        start_layer(scene, index, Some(&stage));
    } else {
        for values in ["any", kind].into_iter().filter_map(|it| preset(&["add", list, it])) {
            scene.assign(&address, values);
        }
        scene.with_object(&address, |object| stage.fit(object));
        meet_needs(scene, owner, preset(&["needs", list]), &stage);
        if let Some(values) = preset(&["owner", list, kind]) {
            scene.assign(owner, values);
        }
    }
    scene.name_apart(&address);

    step_aside(scene, &address, &stage);
    Some(address)
}

/// Makes a new object whose preset has the parent "selected" the child of that object, or of the
/// one before it if no other in its list is selected.
pub fn adopt(scene: &mut Scene, address: &Address, selected: &Address) {
    let earlier = address.earlier();
    let Some(parent) = earlier.iter().find(|it| *it == selected).or(earlier.last()) else { return };
    let is_waiting = |key: Key, parent: &str| key.role() == Role::Parent && parent == "selected";
    let mut waiting = None;
    scene.with_object(address, |object| {
        fields::each(object, |key, field| match field {
            Field::Text(parent) if is_waiting(key, parent) => waiting = Some(key.name),
            _ => {}
        });
    });
    let Some(key) = waiting else { return };
    let name = scene.give_name(parent);
    scene.assign(address, &one_key(key, name));
}

/// Scales an object that is far too large or small for the scene, and brings it back to its place if
/// its file has it far from the origin. `bounds` are in the file's units. Says whether it did either.
pub fn fit_contents(scene: &mut Scene, address: &Address, [low, high]: [Vec3; 2]) -> bool {
    let (wanted, size) = (1.2 * Stage::of(scene, address).length(), (high - low).max_element());
    let placement = scene.with_object(address, Placement::of).unwrap_or_default();
    let Some(before) = placement.scale.filter(|_| size > 0.0) else { return false };
    let fits = (0.2..2.5).contains(&(before * size / wanted));
    let scale = if fits { before } else { rounded(wanted / size, 10.0 * wanted / size) };
    let is_far = low.midpoint(high).length() > size;
    scene.assign(address, &one_key("scale", widen(scale)));
    if is_far {
        let shift = placement.orientation() * low.midpoint(high).with_z(low.z) * -scale;
        let shift = shift.map(|it| rounded(it, wanted));
        scene.with_object(address, |object| placement::translate(object, shift));
    }
    is_far || !fits
}

fn one_key(name: &str, value: impl Into<toml::Value>) -> Table {
    Table::from_iter([(name.to_owned(), value.into())])
}

/// Adds a copy of an object, beside it.
pub fn duplicate(scene: &mut Scene, address: &Address) -> Option<Address> {
    let copy = scene.duplicate(address)?;
    step_aside(scene, &copy, &Stage::of(scene, &copy));
    Some(copy)
}

/// Raises the owner's keys without which the new object would do nothing, if they are at 0.
fn meet_needs(scene: &mut Scene, owner: &Address, needs: Option<&Table>, stage: &Stage) {
    scene.with_object(owner, |owner| {
        fields::each(owner, |key, field| {
            if let (Some(needed), Field::Number(value @ 0.0)) =
                (needs.and_then(|it| it.get(key.name)?.as_float()), field)
            {
                let needed = needed as f32 * stage.factor(key.unit);
                *value = rounded(needed, needed);
            }
        });
    });
}

/// Moves an object sideways in the view if another in its list is in the same place.
fn step_aside(scene: &mut Scene, address: &Address, stage: &Stage) {
    let Some((owner, list, index)) = address.split() else { return };
    let objects = scene.objects().0;
    // A layer is where its first part is, unless it has a tank.
    let mut place_of = |index| {
        let whole = owner.child(list, index);
        let parts = objects.iter().filter(|it| it.address.is_within(&whole));
        let placements = parts.filter_map(|it| scene.with_object(&it.address, Placement::of));
        placements
            .take_while(|it| it.form != "plane" && it.boxes.is_empty())
            .find_map(|it| it.position)
    };
    let (Some(own), taken) = (place_of(index), Vec::from_iter((0..index).filter_map(place_of)))
    else {
        return;
    };
    let right = scene.camera.axes()[0];
    let along = if right.x.abs() >= right.y.abs() { Vec3::X } else { Vec3::Y };
    let step = tidy(0.3 * stage.half_size * along * right.dot(along).signum());
    let is_free = |by: &Vec3| taken.iter().all(|it| it.distance(own + *by) > 0.9 * step.length());
    let shifts = [0.0, 2.0, -2.0, 1.0, -1.0, 3.0, -3.0].map(|count| step * count);
    let mut moved = scene.clone();
    let shift = shifts.into_iter().find(is_free).unwrap_or_default();
    moved.with_object(address, |object| placement::translate(object, shift));
    if moved.check().is_ok() {
        *scene = moved;
    }
}

/// Gives a layer the settings and the look of the first built-in scene with its model. The model of
/// a new scene works at any size, and so goes onto the stage; the camera goes to any other.
fn start_layer(scene: &mut Scene, index: usize, stage: Option<&Stage>) {
    let texts = [builtin::NEW].into_iter().chain(builtin::ALL.iter().copied());
    let kind = scene.layers[index].model.kind();
    let scenes = texts.filter_map(|(name, text)| Some((name, parse(text, &[]).ok()?)));
    let mut alike = scenes.filter(|(_, example)| example.layers[0].model.kind() == kind);
    let Some((name, mut example)) = alike.next() else { return };
    let mut layer = example.layers.swap_remove(0);
    layer.name = std::mem::take(&mut scene.layers[index].name);
    match stage.filter(|_| name == builtin::NEW.0) {
        Some(stage) => stage.fit(&mut layer),
        None => (scene.camera, scene.speed) = (example.camera, example.speed),
    }
    scene.layers[index] = layer;
}

/// Whether a choice among a layer's keys calls for other values of the rest.
pub fn changes_layer(key: &str) -> bool {
    key == "kind" || preset(&["choose", key]).is_some()
}

/// Brings the rest of a scene in line with a choice that was just made for one of an object's keys.
pub fn follow_choice(scene: &mut Scene, address: &Address, key: &str, word: &str) {
    let Some((_, list, index)) = address.split() else { return };
    if !address.is_layer() {
        return fill_blanks(scene, address, preset(&["add", list, word]));
    }
    if key == "kind" && scene.layers[index].file.is_empty() {
        let stage = (scene.layers.len() > 1).then(|| Stage::of(scene, address));
        start_layer(scene, index, stage.as_ref());
    }
    for (part, target) in [("layer", address), ("scene", &Address::default())] {
        if let Some(values) = preset(&["choose", key, word, part]) {
            scene.assign(target, values);
        }
    }
}

/// Gives an example to each text or code that has none.
fn fill_blanks(scene: &mut Scene, address: &Address, examples: Option<&Table>) {
    scene.with_object(address, |object| {
        fields::each(object, |key, field| {
            let text = match field {
                Field::Text(text) => text,
                Field::Code(code) => &mut code.text,
                _ => return,
            };
            match examples.and_then(|it| it.get(key.name)?.as_str()) {
                Some(example) if text.trim().is_empty() => *text = example.into(),
                _ => {}
            }
        });
    });
}
