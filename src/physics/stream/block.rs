//! The CPU reference for `kernels/gpu/body.cl`: what a stream's model works on.

use crate::particles::Vertex;
use crate::splat::Appearance;
use glam::Vec3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    pub position: Vec3,
    pub velocity: Vec3,
}

impl Body {
    pub fn vertex(self, appearance: Appearance) -> Vertex {
        let tint = appearance
            .tint
            .extend(appearance.lag)
            .to_array()
            .map(|part| (part * 255.0 + 0.5) as u8);
        Vertex {
            position: self.position.into(),
            level: appearance.level,
            velocity: self.velocity.into(),
            tint,
        }
    }
}

/// Particles in a block, whose six columns together fit the first-level cache.
pub const BLOCK: usize = 1024;

/// Particles as columns, which the compiler turns into vector code.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Block {
    pub position: [[f32; BLOCK]; 3],
    pub velocity: [[f32; BLOCK]; 3],
}

impl Block {
    #[inline]
    pub fn get(&self, place: usize) -> Body {
        let gather = |[x, y, z]: &[[f32; BLOCK]; 3]| Vec3::new(x[place], y[place], z[place]);
        Body { position: gather(&self.position), velocity: gather(&self.velocity) }
    }

    #[inline]
    pub fn set(&mut self, place: usize, body: Body) {
        for axis in 0..3 {
            self.position[axis][place] = body.position[axis];
            self.velocity[axis][place] = body.velocity[axis];
        }
    }
}

/// A model whose particles never meet. `index` is a particle's number among the model's own.
pub trait Reference: Sync {
    fn start(&self, index: u32) -> Body;

    /// Steps the particles at `places` of a block, the first of which has the index `first`.
    fn step(&self, block: &mut Block, places: std::ops::Range<usize>, first: u32);

    fn appearance(&self, body: &mut Body, index: u32) -> Appearance;
}
