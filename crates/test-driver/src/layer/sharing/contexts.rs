//! CL contexts that are tied to a GL context.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::layer::abi::INVALID_VALUE;
use crate::layer::abi::{Handle, Outcome, Query, check, property};
use crate::layer::abi::{INVALID_CONTEXT, INVALID_GL_SHAREGROUP_REFERENCE, INVALID_OPERATION};
use crate::layer::objects::{self, Kind};
use crate::layer::{SWITCHES, devices, gl, log};

const CONTEXT_PROPERTIES: u32 = 0x1082;
const PLATFORM: usize = 0x1084;
const CURRENT_DEVICE: u32 = 0x2006;
const ALL_DEVICES: u32 = 0x2007;
const GL_CONTEXT: usize = 0x2008;
const EGL_DISPLAY: usize = 0x2009;
const GLX_DISPLAY: usize = 0x200A;

/// Each sharing context's GL context, and the property list that it was made with.
static BOUND: Mutex<BTreeMap<Handle, (gl::Context, Vec<usize>)>> = Mutex::new(BTreeMap::new());

/// Calls to an extension that is not advertised crash real drivers.
pub(super) fn advertised(on: bool, call: &str) -> Outcome {
    let what = format_args!("{call} on a driver that does not advertise it");
    if on { Ok(()) } else { Err(log::violation(INVALID_OPERATION, what)) }
}

/// The GL context that `properties` name, if this driver can share with it.
fn named(properties: &[(usize, usize)]) -> Outcome<gl::Context> {
    let invalid = |what| log::violation(INVALID_GL_SHAREGROUP_REFERENCE, what);
    let (api, display) =
        match (property(properties, GLX_DISPLAY), property(properties, EGL_DISPLAY)) {
            (Some(display), None) => (gl::Api::Glx, display),
            (None, Some(display)) => (gl::Api::Egl, display),
            _ => return Err(invalid("the properties must name one GLX or EGL display")),
        };
    let context =
        gl::Context { api, display, handle: property(properties, GL_CONTEXT).unwrap_or(0) };
    let refused = if api == gl::Api::Glx { SWITCHES.egl_only } else { SWITCHES.glx_only };
    let lacks_symbols = SWITCHES.global_gl && !api.is_global()
        || SWITCHES.mesa_symbols && !api.has_global_interop();
    if refused || lacks_symbols {
        return Err(log::fault(
            INVALID_GL_SHAREGROUP_REFERENCE,
            format_args!("sharing with {api:?}"),
        ));
    }
    if context.current().is_none() {
        return Err(invalid("the properties name a GL context that is not current on this thread"));
    }
    Ok(context)
}

pub fn gl_context_info(properties: &[(usize, usize)], query: Query) -> Outcome {
    advertised(SWITCHES.gl_sharing, "clGetGLContextInfoKHR")?;
    named(properties)?;
    let Some(platform) = property(properties, PLATFORM) else {
        return Err(log::violation(INVALID_VALUE, "the properties name no platform"));
    };
    if !matches!(query.name, CURRENT_DEVICE | ALL_DEVICES) {
        return Err(INVALID_VALUE);
    }
    let device = devices::gl_device().filter(|&device| devices::platform(device) == platform);
    check(query.answer(device.as_slice()))
}

/// `forward` makes a context with the property list that it is given. `chosen` is empty for a
/// context made from a device type.
pub fn create_context(
    properties: &[(usize, usize)],
    chosen: &[Handle],
    forward: impl FnOnce(*const usize) -> Outcome<Handle>,
) -> Outcome<Handle> {
    let is_gl = |key| matches!(key, GL_CONTEXT | EGL_DISPLAY | GLX_DISPLAY);
    let mut bound = None;
    if properties.iter().any(|pair| is_gl(pair.0)) {
        advertised(SWITCHES.gl_sharing, "a context with GL properties")?;
        let context = named(properties)?;
        if let Some(status) = SWITCHES.context_error {
            return Err(log::fault(status, "a context with GL properties"));
        }
        if chosen.iter().any(|&device| Some(device) != devices::gl_device()) {
            return Err(INVALID_OPERATION);
        }
        bound = Some((context, flatten(properties.iter())));
    }
    let plain = flatten(properties.iter().filter(|pair| !is_gl(pair.0)));
    let context = forward(if plain.len() > 1 { plain.as_ptr() } else { std::ptr::null() })?;
    match bound {
        Some(bound) => BOUND.lock().unwrap().insert(context, bound),
        None => BOUND.lock().unwrap().remove(&context),
    };
    Ok(objects::hold(Kind::Context, context))
}

fn flatten<'a>(pairs: impl Iterator<Item = &'a (usize, usize)>) -> Vec<usize> {
    pairs.flat_map(|&(key, value)| [key, value]).chain([0]).collect()
}

pub fn context_info(context: Handle, query: Query, forward: impl FnOnce() -> i32) -> Outcome {
    let bound = BOUND.lock().unwrap().get(&context).cloned();
    check(match bound {
        Some((_, properties)) if query.name == CONTEXT_PROPERTIES => query.answer(&properties),
        _ => forward(),
    })
}

pub(super) fn gl_context(context: Handle) -> Outcome<gl::Context> {
    let bound = BOUND.lock().unwrap().get(&context).map(|bound| bound.0);
    bound
        .ok_or_else(|| log::violation(INVALID_CONTEXT, "the CL context was not made from a GL one"))
}

pub(super) fn current(context: gl::Context, doing: &str) -> Outcome<gl::Current> {
    let what = format_args!("{doing} on a thread where the GL context is not current");
    context.current().ok_or_else(|| log::violation(INVALID_OPERATION, what))
}

/// The entry stays: a queue or a buffer may keep the context itself alive.
pub fn context_released(context: Handle) {
    let bound = BOUND.lock().unwrap().get(&context).map(|bound| bound.0);
    if bound.is_some_and(|gl| !gl.is_alive()) {
        log::violation(INVALID_OPERATION, "a CL context outlived its GL context");
    }
}
