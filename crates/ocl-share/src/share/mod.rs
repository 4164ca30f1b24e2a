//! The owner of the shared objects, and the choice of a route for each.

mod bridge;
mod guard;
mod id;
mod meter;
mod object;
mod pending;
mod probe;
mod staging;
mod views;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::marker::PhantomData;

use self::bridge::Bridge;
pub use self::guard::Guard;
pub use self::id::{BufferId, ObjectId, TextureId};
pub use self::meter::Handover;
use self::object::{Object, Plan};
pub use self::pending::PendingShare;
pub use self::probe::Kind;
pub use self::views::Vertices;
use crate::{Compute, Device, Error, Flow, Format, Gl, Result, Route, Shape, Skipped};

/// Buffers and textures that one OpenCL device shares with one OpenGL context.
///
/// The objects are OpenGL's, except between [`Share::acquire`] and the end of its [`Guard`].
///
/// A `Share` tears down in the order that drivers need, and keeps its [`Gl`] alive until then.
/// Drop the programs and buffers that you made with its [`Compute`] before the last `Gl`.
pub struct Share {
    objects: BTreeMap<ObjectId, Entry>,
    acquired: Vec<ObjectId>,
    routes: Vec<Route>,
    skipped: Vec<Skipped>,
    verdicts: HashMap<(Route, Kind), Result<()>>,
    /// Last, since the objects are dropped first.
    bridge: Bridge,
}

struct Entry {
    object: Object,
    info: ObjectInfo,
}

/// The route that an object took.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObjectInfo {
    /// The name that it was created with.
    pub name: String,
    /// The route that it is on.
    pub route: Route,
    /// The routes before that one, and why each would not do.
    pub skipped: Vec<Skipped>,
}

impl Share {
    /// Opens `device` on the first of `routes` that carries a test pattern both ways in a buffer.
    ///
    /// Each texture later takes the first of the remaining routes that passes for its own kind and
    /// format. Pass [`Route::ALL`] for the best that works, or one route for that or nothing.
    ///
    /// # Errors
    /// [`Error::NoRoute`], with every route's reason.
    pub fn new(gl: &Gl, device: &Device, routes: &[Route]) -> Result<Self> {
        Self::open(gl, device, routes, None)
    }

    /// `unshared` is a context on `device` with no link to OpenGL, if one has been made already.
    fn open(
        gl: &Gl,
        device: &Device,
        routes: &[Route],
        mut unshared: Option<Compute>,
    ) -> Result<Self> {
        if routes.is_empty() {
            return Err(Error::Invalid("no route was given; pass `&Route::ALL`".into()));
        }
        let mut skipped = Vec::new();
        for &route in routes {
            let opened = Bridge::open(gl, device, route, &mut unshared).and_then(|mut bridge| {
                probe::test(&mut bridge, route, Kind::Buffer)?;
                Ok(bridge)
            });
            match opened {
                Ok(bridge) => {
                    return Ok(Self {
                        objects: BTreeMap::new(),
                        acquired: Vec::new(),
                        routes: routes.to_vec(),
                        skipped,
                        verdicts: HashMap::from([((route, Kind::Buffer), Ok(()))]),
                        bridge,
                    });
                }
                Err(error) => skipped.push(Skipped { route, reason: error.to_string() }),
            }
        }
        Err(Error::NoRoute { what: format!("with {}", device.name), skipped })
    }

    /// Opens the best device on its best route: the one that drives `gl`, or else a GPU, or else
    /// any that can compile kernels.
    pub fn auto(gl: &Gl) -> Result<Self> {
        let mut devices = crate::devices()?;
        devices.retain(|device| device.has_compiler);
        devices.sort_by_cached_key(|device| {
            crate::route::preference(gl.drives(device), device.is_gpu)
        });
        let mut first_failure = None;
        for device in &devices {
            match Self::new(gl, device, &Route::ALL) {
                Ok(share) => return Ok(share),
                Err(error) => first_failure = first_failure.or(Some(error)),
            }
        }
        Err(first_failure.unwrap_or_else(|| {
            Error::Unsupported(
                "no OpenCL device has a kernel compiler; install another driver".into(),
            )
        }))
    }

    /// The context and queue that can use the shared objects.
    pub fn compute(&self) -> &Compute {
        &self.bridge.compute
    }

    /// The route that buffers take.
    pub fn route(&self) -> Route {
        self.bridge.route
    }

    /// The routes that were tried before [`Share::route`], and why each would not do.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// Every object, oldest first.
    pub fn objects(&self) -> Vec<ObjectInfo> {
        self.objects.values().map(|entry| entry.info.clone()).collect()
    }

    /// The bytes that all hand-overs so far have copied through the host.
    pub fn host_bytes(&self) -> u64 {
        self.bridge.host_bytes
    }

    /// Whether this kind of object passes the pattern test on this route. The error says why not.
    pub fn check(&mut self, route: Route, kind: Kind) -> Result<()> {
        if let Some(skipped) = self.skipped.iter().find(|skipped| skipped.route == route) {
            return Err(Error::Unsupported(skipped.reason.clone()));
        }
        if route == Route::GlSharing && self.route() != route {
            let opened = self.route();
            return Err(Error::Unsupported(format!("the device was opened for {opened}")));
        }
        let key = (route, kind.sample(route));
        if let Some(verdict) = self.verdicts.get(&key) {
            return verdict.clone();
        }
        self.release()?;
        let verdict = probe::test(&mut self.bridge, key.0, key.1);
        if !verdict.as_ref().is_err_and(Error::is_out_of_memory) {
            self.verdicts.insert(key, verdict.clone());
        }
        verdict
    }

    /// Makes a buffer of `len` zeroed vertices, of under 2 GiB. `name` appears in messages.
    ///
    /// # Errors
    /// One for which [`Error::is_out_of_memory`] holds if it does not fit, even on a driver that
    /// says so only at first use. The other objects are untouched.
    pub fn create_buffer<V: glium::Vertex + bytemuck::Pod>(
        &mut self,
        name: &str,
        len: usize,
        flow: Flow,
    ) -> Result<BufferId<V>> {
        Ok(BufferId(self.create(name, Kind::Buffer, Plan::buffer::<V>(len), flow)?, PhantomData))
    }

    /// Makes a zeroed texture that kernels see as images: [`Guard::image`] or [`Guard::face`].
    ///
    /// Kernels can write a 3D image only with `cl_khr_3d_image_writes`. Without that, write a
    /// buffer and use [`Compute::copy_to_image`], or make a staged texture.
    pub fn create_texture(
        &mut self,
        name: &str,
        shape: Shape,
        format: Format,
        flow: Flow,
    ) -> Result<TextureId> {
        let kind = Kind::Texture(shape, format);
        self.create(name, kind, kind.plan(), flow).map(TextureId)
    }

    /// Makes a zeroed texture that kernels see as one buffer: [`Guard::texels`].
    ///
    /// It needs no image support, and takes fewer copies than images do on every route but
    /// [`Route::GlSharing`].
    pub fn create_staged_texture(
        &mut self,
        name: &str,
        shape: Shape,
        format: Format,
        flow: Flow,
    ) -> Result<TextureId> {
        let kind = Kind::StagedTexture(shape, format);
        self.create(name, kind, kind.plan(), flow).map(TextureId)
    }

    /// Frees an object, once the kernels that use it have run.
    pub fn remove(&mut self, id: impl Into<ObjectId>) -> Result<()> {
        self.release()?;
        self.objects.remove(&id.into()).map(drop).ok_or_else(unknown_object)
    }

    /// Gives these objects to OpenCL, with all that OpenGL has been told to do to them done.
    pub fn acquire(&mut self, ids: &[ObjectId]) -> Result<Guard<'_>> {
        self.release()?;
        let mut ids = ids.to_vec();
        ids.sort_unstable();
        ids.dedup();
        self.bridge.acquire(&select(&self.objects, &ids)?)?;
        self.acquired = ids;
        Ok(Guard(self))
    }

    /// Releases whatever is acquired. Other methods start with it in case a guard was forgotten.
    fn release(&mut self) -> Result<Handover> {
        let ids = std::mem::take(&mut self.acquired);
        self.bridge.release(&select(&self.objects, &ids)?)
    }

    fn entry(&self, id: ObjectId) -> Result<&Entry> {
        self.objects.get(&id).ok_or_else(unknown_object)
    }

    fn create(&mut self, name: &str, kind: Kind, plan: Plan, flow: Flow) -> Result<ObjectId> {
        self.release()?;
        let (what, compute) = (format!("the {kind} `{name}`"), self.compute().clone());
        plan.check(&what, &self.bridge.gl, &compute)?;
        let mut skipped = Vec::new();
        for route in self.routes.clone() {
            let made = self.check(route, kind).and_then(|()| {
                compute.allocating(&what, plan.bytes(), || self.zeroed(route, plan, flow))
            });
            match made {
                Ok(object) => {
                    let (id, name) = (ObjectId::next(), name.to_owned());
                    self.objects
                        .insert(id, Entry { object, info: ObjectInfo { name, route, skipped } });
                    return Ok(id);
                }
                Err(error) if error.is_out_of_memory() => return Err(error),
                Err(error) => skipped.push(Skipped { route, reason: error.to_string() }),
            }
        }
        Err(Error::NoRoute { what, skipped })
    }

    /// Makes an object and zeroes it through a hand-over, which has both drivers commit its memory.
    fn zeroed(&mut self, route: Route, plan: Plan, flow: Flow) -> Result<Object> {
        let bridge = &mut self.bridge;
        let (gl, host_bytes) = (bridge.gl.clone(), bridge.host_bytes);
        let mut object = Object::new(bridge, route, plan, Flow::ToGl)?;
        let outcome = gl.checked("clearing the object", || {
            if !object.images.is_empty() {
                object.flow = Flow::ToCl;
                object.drawn.overwrite(&gl, &vec![0; object.drawn.bytes]);
            }
            bridge.acquire(&[&object])?;
            let filled = match &object.buffer {
                Some(buffer) if object.images.is_empty() => {
                    bridge.compute.zero(buffer.as_core(), buffer.len())
                }
                _ => Ok(()),
            };
            filled.and(bridge.release(&[&object])).and(bridge.compute.finish())
        });
        bridge.host_bytes = host_bytes;
        object.flow = flow;
        outcome.map(|()| object)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        // There is nobody left to tell of a failure.
        let _ = self.release();
    }
}

impl fmt::Debug for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Share")
            .field("device", &self.compute().device().name)
            .field("route", &self.route())
            .field("objects", &self.objects())
            .finish_non_exhaustive()
    }
}

fn select<'a>(objects: &'a BTreeMap<ObjectId, Entry>, ids: &[ObjectId]) -> Result<Vec<&'a Object>> {
    ids.iter().map(|id| Ok(&objects.get(id).ok_or_else(unknown_object)?.object)).collect()
}

fn unknown_object() -> Error {
    Error::Invalid("the object has been removed, or belongs to another `Share`".into())
}
