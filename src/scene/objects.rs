//! A scene as a tree of objects. Each item of a list is one: a layer, an emitter, a solid, a tap.

use super::fields::{self, Field, Kinds};
use super::keys::OwnKeys;
use super::role::Role;
use super::schema::{Describe, Key, List};
use super::{Scene, read, write};
use std::ops::RangeInclusive;

pub const LAYERS: &str = "layers";

/// The way to an object: the name of each list, and a place in it. The scene's own is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub Vec<(String, usize)>);

impl Address {
    pub fn layer(index: usize) -> Self {
        Self::default().child(LAYERS, index)
    }

    pub fn child(&self, list: &str, index: usize) -> Self {
        Self([&self.0[..], &[(list.into(), index)]].concat())
    }

    /// The object that holds it, the name of the list, and its place in that.
    pub fn split(&self) -> Option<(Self, &str, usize)> {
        let ((list, index), owner) = self.0.split_last()?;
        Some((Self(owner.into()), list, *index))
    }

    /// The objects that come before it in its list.
    pub fn earlier(&self) -> Vec<Self> {
        let Some((owner, list, index)) = self.split() else { return Vec::new() };
        (0..index).map(|earlier| owner.child(list, earlier)).collect()
    }

    /// The layer that it is, or that it is a part of.
    pub fn layer_index(&self) -> Option<usize> {
        self.0.first().filter(|(list, _)| list == LAYERS).map(|&(_, index)| index)
    }

    pub fn is_layer(&self) -> bool {
        self.0.len() == 1 && self.layer_index().is_some()
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// Where it is once `removed` has gone, unless it goes too.
    fn after_removing(mut self, removed: &Self) -> Option<Self> {
        let (owner, list, index) = removed.split().filter(|_| !self.is_within(removed))?;
        if self.is_within(&owner)
            && let Some((own_list, own_index)) = self.0.get_mut(owner.0.len())
            && own_list == list
            && *own_index > index
        {
            *own_index -= 1;
        }
        Some(self)
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub address: Address,
    /// Its own name, or else one such as "Emitter 2".
    pub title: String,
    pub kind: &'static str,
    pub can_be_copied: bool,
    pub can_be_removed: bool,
}

/// A list that objects can be added to.
#[derive(Clone, Debug)]
pub struct Group {
    pub owner: Address,
    pub key: Key,
    pub has_room: bool,
}

/// What one item of a list is called: "Emitter" for `emitters`.
pub fn singular(list: Key) -> String {
    let label = list.label();
    let word = label.strip_suffix("ies").map(|stem| format!("{stem}y"));
    word.or_else(|| Some(label.strip_suffix("ren").or(label.strip_suffix('s'))?.into()))
        .unwrap_or(label)
}

impl Scene {
    /// Shows `action` the keys of an object, if there is one at the address.
    pub fn with_object<R>(
        &mut self,
        address: &Address,
        action: impl FnOnce(&mut dyn Describe) -> R,
    ) -> Option<R> {
        fn descend(
            table: &mut dyn Describe,
            way: &[(String, usize)],
            action: &mut dyn FnMut(&mut dyn Describe),
        ) {
            let Some(((name, index), rest)) = way.split_first() else { return action(table) };
            fields::each(table, |key, field| match field {
                Field::List(list, _) if key.name == name && *index < list.count() => {
                    descend(list.item(*index), rest, action);
                }
                _ => {}
            });
        }
        let (mut action, mut result) = (Some(action), None);
        descend(&mut OwnKeys(self), &address.0, &mut |object| {
            result = action.take().map(|action| action(object));
        });
        result
    }

    pub(super) fn with_list<R>(
        &mut self,
        (owner, name): (&Address, &str),
        action: impl FnOnce(&mut dyn List, RangeInclusive<usize>) -> R,
    ) -> Option<R> {
        let (mut action, mut result) = (Some(action), None);
        self.with_object(owner, |owner| {
            fields::each(owner, |key, field| match field {
                Field::List(list, lengths) if key.name == name => {
                    result = action.take().map(|action| action(list, lengths));
                }
                _ => {}
            });
        });
        result
    }

    /// All the objects, each followed by its parts, and the lists that they are in.
    pub fn objects(&mut self) -> (Vec<Object>, Vec<Group>) {
        fn gather(table: &mut dyn Describe, owner: &Address, all: &mut (Vec<Object>, Vec<Group>)) {
            fields::each(table, |key, field| {
                let (Field::List(list, lengths), true) = (field, key.is_shown) else { return };
                let (count, has_room) = (list.count(), list.count() < *lengths.end());
                all.1.push(Group { owner: owner.clone(), key, has_room });
                for index in 0..count {
                    let (item, address) = (list.item(index), owner.child(key.name, index));
                    let title = item.title().filter(|name| !name.is_empty()).map(str::to_owned);
                    let kind = fields::kinds(item).map_or("", |kinds| kinds.chosen);
                    all.0.push(Object {
                        address: address.clone(),
                        title: title.unwrap_or_else(|| format!("{} {}", singular(key), index + 1)),
                        kind: if is_child(item) { "child" } else { kind },
                        can_be_copied: has_room,
                        can_be_removed: count > *lengths.start(),
                    });
                    gather(item, &address, all);
                }
            });
        }
        let mut all = Default::default();
        gather(&mut OwnKeys(self), &Address::default(), &mut all);
        all
    }

    /// The kinds of object that a list can hold.
    pub fn kinds_in(&self, owner: &Address, list: &str) -> Option<Kinds> {
        let mut scene = self.clone();
        let added = scene.add(owner, list)?;
        scene.with_object(&added, fields::kinds)?
    }

    /// Appends an object with default values to a list, if that has room.
    pub fn add(&mut self, owner: &Address, name: &str) -> Option<Address> {
        let targets = self.track_targets();
        let index = self.with_list((owner, name), |list, lengths| {
            let index = list.count();
            (index < *lengths.end()).then(|| list.grow()).map(|()| index)
        })??;
        if self.layers.len() > 1 && self.layers[0].name.is_empty() {
            self.layers[0].name = "layer-1".into();
        }
        self.retarget_tracks(targets, Some);
        Some(owner.child(name, index))
    }

    /// Appends a copy of an object to its list, under a name of its own.
    pub fn duplicate(&mut self, address: &Address) -> Option<Address> {
        let (owner, list, _) = address.split()?;
        let copy = self.add(&owner, list)?;
        let values = self.with_object(address, |object| write::table(object, |_| true))?;
        self.assign(&copy, &values);
        self.name_apart(&copy);
        let parts = self.hidden.iter().filter(|it| it.is_within(address) && *it != address);
        let parts = parts.map(|it| Address([&copy.0, &it.0[copy.0.len()..]].concat()));
        self.hidden.extend(parts.collect::<Vec<_>>());
        Some(copy)
    }

    /// Numbers an object's name, if another in its list has the same one.
    pub fn name_apart(&mut self, address: &Address) {
        let Some((owner, list, index)) = address.split() else { return };
        let others = self.with_list((&owner, list), |list, _| {
            let others = (0..list.count()).filter(|&other| other != index);
            Vec::from_iter(others.filter_map(|it| Some(list.item(it).title()?.to_lowercase())))
        });
        let is_free = |name: &String| !others.iter().flatten().any(|it| *it == name.to_lowercase());
        self.with_object(address, |object| {
            fields::each(object, |key, field| match field {
                Field::Text(name) if key.name == "name" && !name.is_empty() && !is_free(name) => {
                    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
                    let stem: String = stem.trim_end_matches('-').chars().take(36).collect();
                    let mut numbered = (2..).map(|number| format!("{stem}-{number}"));
                    *name = numbered.find(is_free).unwrap_or_default();
                }
                _ => {}
            });
        });
    }

    /// Gives an object these values, in the form that a scene file has them.
    pub fn assign(&mut self, address: &Address, values: &toml::Table) {
        let catalog = self.layers[0].model.catalog;
        self.with_object(address, |object| read::assign(catalog, object, values));
    }

    /// Says whether the object's list can do without it.
    pub fn remove(&mut self, address: &Address) -> bool {
        let Some((owner, list, index)) = address.split() else { return false };
        let (name, targets) = (self.name_of(address), self.track_targets());
        let removed = self.with_list((&owner, list), |list, lengths| {
            (list.count() > index.max(*lengths.start())).then(|| list.delete(index))
        });
        if removed.flatten().is_none() {
            return false;
        }
        let hidden = std::mem::take(&mut self.hidden).into_iter();
        self.hidden = hidden.filter_map(|it| it.after_removing(address)).collect();
        self.retarget_tracks(targets, |it| it.after_removing(address));
        self.follow_name(address, &name, "");
        true
    }

    /// The object's name, which is empty if it has none.
    pub fn name_of(&mut self, address: &Address) -> String {
        self.with_object(address, |it| it.title().map(str::to_owned)).flatten().unwrap_or_default()
    }

    /// The same, but an object that has none is first named by its title.
    pub fn give_name(&mut self, address: &Address) -> String {
        if let Some(object) = self.objects().0.into_iter().find(|it| it.address == *address) {
            self.assign(address, &toml::Table::from_iter([("name".into(), object.title.into())]));
            self.name_apart(address);
        }
        self.name_of(address)
    }

    /// The objects that have this one as their parent, and theirs in turn.
    pub(super) fn descendants(&mut self, address: &Address) -> Vec<Address> {
        let Some((owner, name, first)) = address.split() else { return Vec::new() };
        let (mut family, mut found) = (vec![self.name_of(address)], Vec::new());
        self.with_list((&owner, name), |list, _| {
            for index in first + 1..list.count() {
                let mut is_child = false;
                each_reference(list.item(index), |parent| {
                    is_child = family.iter().any(|name| is_same_name(name, parent));
                });
                if is_child {
                    family.extend(list.item(index).title().map(str::to_owned));
                    found.push(owner.child(name, index));
                }
            }
        });
        found
    }

    /// Changes an object's name wherever others go by it. With no new name they let go of it.
    pub fn follow_name(&mut self, address: &Address, old: &str, new: &str) {
        let Some((owner, list, _)) = address.split() else { return };
        if address.is_layer() && !new.is_empty() {
            self.rename_layer_in_tracks(old, new);
        }
        let rename = |name: &mut String| {
            if is_same_name(name, old) {
                *name = new.into();
            }
        };
        self.with_list((&owner, list), |list, _| {
            (0..list.count()).for_each(|index| each_reference(list.item(index), rename));
        });
        fields::each_within(&mut OwnKeys(self), &mut |key, field| match field {
            Field::Names(names) if key.name == list => {
                names.iter_mut().for_each(rename);
                names.retain(|name| !name.is_empty());
            }
            _ => {}
        });
    }
}

fn is_same_name(a: &str, b: &str) -> bool {
    !a.trim().is_empty() && a.trim().eq_ignore_ascii_case(b.trim())
}

fn is_child(object: &mut dyn Describe) -> bool {
    let mut has_parent = false;
    each_reference(object, |parent| has_parent = !parent.trim().is_empty());
    has_parent
}

/// Visits the key that names an object's parent, if it has one.
fn each_reference(object: &mut dyn Describe, mut visit: impl FnMut(&mut String)) {
    fields::each(object, |key, field| match field {
        Field::Text(parent) if key.role() == Role::Parent => visit(parent),
        _ => {}
    });
}
