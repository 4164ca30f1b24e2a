//! Objects that are switched off but stay in the scene. In a file, each has `hidden = true`.

use super::objects::{Address, LAYERS};
use super::solid::Solid;
use super::{Scene, overrides};
use std::borrow::Cow;
use std::collections::BTreeSet;
use toml::{Table, Value};

const KEY: &str = "hidden";

impl Scene {
    /// Whether the object is hidden, or is a part of one that is.
    pub fn hides(&self, address: &Address) -> bool {
        self.hidden.iter().any(|hidden| address.is_within(hidden))
    }

    pub fn shown_solids(&self) -> impl Iterator<Item = &Solid> {
        let is_hidden = |index| self.hides(&Address::default().child("solids", index));
        (0..)
            .zip(&self.solids)
            .filter(move |&(index, it)| it.visible && !is_hidden(index))
            .map(|it| it.1)
    }

    /// The scene as it runs. Hidden objects and their children are left out, apart from layers,
    /// which are only not drawn. A layer that cannot do without a hidden part, such as its last
    /// emitter, is hidden too.
    pub fn running(&self) -> Cow<'_, Self> {
        let mut scene = Cow::Borrowed(self);
        let mut gone = BTreeSet::from_iter(self.hidden.iter().filter(|it| !it.is_layer()).cloned());
        for address in gone.clone() {
            gone.extend(scene.to_mut().descendants(&address));
        }
        // From the back, so that the addresses to come stay right.
        for address in gone.iter().rev() {
            if !scene.to_mut().remove(address) {
                scene.to_mut().hidden.remove(address);
                scene.to_mut().hidden.extend(address.layer_index().map(Address::layer));
            }
        }
        scene
    }
}

/// Takes the marks out of a scene's table. An error has the path of one that is no flag.
pub fn take(table: &mut Table) -> Result<BTreeSet<Address>, Vec<String>> {
    let (mut hidden, mut fault) = (BTreeSet::new(), None);
    each_object(table, &mut |object, address, path| {
        match overrides::get(object, KEY).map(|mark| mark.as_bool()) {
            Some(Some(is_hidden)) => hidden.extend(is_hidden.then(|| address.clone())),
            Some(None) => fault = Some([path, &[KEY.into()]].concat()),
            None => {}
        }
        object.retain(|key, _| !key.eq_ignore_ascii_case(KEY));
    });
    fault.map_or(Ok(hidden), Err)
}

pub fn mark(table: &mut Table, hidden: &BTreeSet<Address>) {
    each_object(table, &mut |object, address, _| {
        if hidden.contains(address) {
            object.insert(KEY.into(), true.into());
        }
    });
}

/// Takes an object's table, its address and the path to it in the file.
type Visit<'a> = dyn FnMut(&mut Table, &Address, &[String]) + 'a;

fn each_object(scene: &mut Table, visit: &mut Visit) {
    let (root, first) = (Address::default(), Address::layer(0));
    // A scene with no `layers` has its one layer's keys at the top level.
    let is_flat = overrides::get(scene, LAYERS).is_none();
    if is_flat {
        visit(scene, &first, &[]);
    }
    for (name, value) in scene.iter_mut() {
        let owner = if is_flat && name.eq_ignore_ascii_case("model") { &first } else { &root };
        descend((name, value), owner, &[], visit);
    }
}

fn descend((name, value): (&str, &mut Value), owner: &Address, path: &[String], visit: &mut Visit) {
    let path = [path, &[name.into()]].concat();
    match value {
        Value::Table(table) => {
            table.iter_mut().for_each(|(name, value)| descend((name, value), owner, &path, visit));
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let Value::Table(item) = item else { continue };
                let address = owner.child(&name.to_ascii_lowercase(), index);
                let path = [&path[..], &[index.to_string()]].concat();
                visit(item, &address, &path);
                for (name, value) in item.iter_mut() {
                    descend((name, value), &address, &path, visit);
                }
            }
        }
        _ => {}
    }
}
