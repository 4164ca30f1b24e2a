//! The Sun and the planets at noon on 1 January 2000, in astronomical units and solar masses, with
//! the ecliptic at z = 0. Further particles are massless asteroids, drawn at random.

use crate::particles::{Attribute, Particles, Values};
use crate::random::Random;
use crate::scene::Layer;
use glam::{DQuat, DVec3};

/// The gravitational constant for which the unit of time is the Julian year.
pub const G: f32 = 39.476_926;

/// Kepler's elements of an orbit about the Sun. The angles are in degrees.
#[derive(Clone, Copy)]
struct Orbit {
    axis: f64,
    eccentricity: f64,
    inclination: f64,
    mean_longitude: f64,
    /// The longitudes of the perihelion and of the ascending node.
    perihelion: f64,
    node: f64,
}

struct Body {
    name: &'static str,
    /// With its moons.
    mass: f64,
    /// The mean radius, in kilometres.
    radius: f32,
    color: [u8; 3],
    orbit: Option<Orbit>,
}

const SUN: Body =
    Body { name: "Sun", mass: 1.0, radius: 695_700.0, color: [255, 214, 130], orbit: None };

/// Each planet's name, the Sun's mass divided by its own, its radius and its colour.
const PLANETS: [(&str, f64, f32, [u8; 3]); 8] = [
    ("Mercury", 6_023_600.0, 2439.4, [190, 180, 170]),
    ("Venus", 408_523.71, 6051.8, [245, 220, 160]),
    ("Earth", 328_900.56, 6371.0, [100, 165, 255]),
    ("Mars", 3_098_708.0, 3389.5, [245, 125, 80]),
    ("Jupiter", 1_047.348_6, 69_911.0, [235, 185, 140]),
    ("Saturn", 3_497.898, 58_232.0, [235, 215, 150]),
    ("Uranus", 22_902.98, 25_362.0, [160, 230, 235]),
    ("Neptune", 19_412.24, 24_622.0, [105, 135, 255]),
];

/// Their elements, in the order of [`Orbit`]'s fields: those of E. M. Standish's "Approximate
/// Positions of the Planets" (JPL) for 1800 to 2050.
const ELEMENTS: [[f64; 6]; 8] = [
    [0.38709927, 0.20563593, 7.00497902, 252.25032350, 77.45779628, 48.33076593],
    [0.72333566, 0.00677672, 3.39467605, 181.97909950, 131.60246718, 76.67984255],
    [1.00000261, 0.01671123, -0.00001531, 100.46457166, 102.93768193, 0.0],
    [1.52371034, 0.09339410, 1.84969142, -4.55343205, -23.94362959, 49.55953891],
    [5.20288700, 0.04838624, 1.30439695, 34.39644051, 14.72847983, 100.47390909],
    [9.53667594, 0.05386179, 2.48599187, 49.95424423, 92.59887831, 113.66242448],
    [19.18916464, 0.04725744, 0.77263783, 313.23810451, 170.95427630, 74.01692503],
    [30.06992276, 0.00859048, 1.77004347, -55.12002969, 44.96476227, 131.78422574],
];
const JUPITER: usize = 4;

impl Orbit {
    fn new(elements: [f64; 6]) -> Self {
        let [axis, eccentricity, inclination, mean_longitude, perihelion, node] = elements;
        Self { axis, eccentricity, inclination, mean_longitude, perihelion, node }
    }

    /// The position and velocity relative to the Sun. `gm` is G times the two bodies' mass.
    fn state(&self, gm: f64) -> [DVec3; 2] {
        let Self { axis, eccentricity, .. } = *self;
        // Kepler's equation, M = E − e sin E, by Newton's method.
        let mean = (self.mean_longitude - self.perihelion).to_radians();
        let anomaly = (0..8).fold(mean, |it: f64, _| {
            it - (it - eccentricity * it.sin() - mean) / (1.0 - eccentricity * it.cos())
        });
        let (sin, cos) = anomaly.sin_cos();
        let flattening = (1.0 - eccentricity * eccentricity).sqrt();
        let speed = (gm / axis).sqrt() / (1.0 - eccentricity * cos);
        let attitude = DQuat::from_rotation_z(self.node.to_radians())
            * DQuat::from_rotation_x(self.inclination.to_radians())
            * DQuat::from_rotation_z((self.perihelion - self.node).to_radians());
        [
            attitude * DVec3::new(cos - eccentricity, flattening * sin, 0.0) * axis,
            attitude * DVec3::new(-sin, flattening * cos, 0.0) * speed,
        ]
    }
}

/// One of the main belt or, one time in five, one of the Trojans that lead and trail Jupiter by 60°.
fn asteroid(random: &mut Random) -> Body {
    let mut within = |low: f64, high: f64| low + (high - low) * f64::from(random.unit());
    let jupiter = Orbit::new(ELEMENTS[JUPITER]);
    let (axis, mean_longitude) = if within(0.0, 1.0) < 0.2 {
        let ahead = 60_f64.copysign(within(-1.0, 1.0)) + within(-8.0, 8.0) + within(-8.0, 8.0);
        (jupiter.axis + within(-0.04, 0.04), jupiter.mean_longitude + ahead)
    } else {
        (2.7 + within(-0.4, 0.4) + within(-0.2, 0.2), within(0.0, 360.0))
    };
    let orbit = Orbit {
        axis,
        eccentricity: within(0.0, 0.12),
        inclination: within(0.0, 10.0),
        mean_longitude,
        perihelion: within(0.0, 360.0),
        node: within(0.0, 360.0),
    };
    let radius = within(20.0, 100.0).round() as f32;
    Body { name: "", mass: 0.0, radius, color: [130, 122, 112], orbit: Some(orbit) }
}

/// The centre of mass is at rest at the origin. `g` sets the unit of time.
pub fn start(layer: &Layer, g: f32) -> Particles {
    let planets = PLANETS.into_iter().zip(ELEMENTS).map(|((name, ratio, radius, color), orbit)| {
        Body { name, mass: 1.0 / ratio, radius, color, orbit: Some(Orbit::new(orbit)) }
    });
    let asteroids = (0..).map(|index| asteroid(&mut Random::new(layer.seed as u32, 0, index)));
    let (mut states, mut names, mut radii) = (Vec::new(), Vec::new(), Vec::new());
    let (mut particles, mut mass, mut moments) = (Particles::default(), 0.0, [DVec3::ZERO; 2]);
    for body in [SUN].into_iter().chain(planets).chain(asteroids).take(layer.count()) {
        let gm = f64::from(g) * (SUN.mass + body.mass);
        let state = body.orbit.map_or([DVec3::ZERO; 2], |orbit| orbit.state(gm));
        mass += body.mass;
        moments = [0, 1].map(|part| moments[part] + state[part] * body.mass);
        states.push(state);
        names.push(body.name.to_owned());
        radii.push(body.radius);
        particles.mass.push(body.mass as f32);
        particles.color.push(body.color);
    }
    [particles.position, particles.velocity] = [0, 1].map(|part| {
        states.iter().map(|state| (state[part] - moments[part] / mass).as_vec3().into()).collect()
    });
    particles.attributes = vec![
        Attribute { name: "name".into(), values: Values::Text(names) },
        Attribute { name: "radius".into(), values: Values::F32(radii) },
    ];
    particles
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::builtin;
    use glam::Vec3;

    #[test]
    fn earth_starts_where_the_almanac_has_it() {
        let mut layer = builtin::layer("cluster", &[]).unwrap();
        layer.set_count(200);
        let start = start(&layer, G);
        let from_sun = |of: &[[f32; 3]], body: usize| Vec3::from(of[body]) - Vec3::from(of[0]);
        // On that day the Sun was 0.9833 AU away, at a longitude of 280.38°.
        let earth = from_sun(&start.position, 3);
        assert!((earth.length() - 0.9833).abs() < 1e-4, "{earth}");
        assert!((earth.y.atan2(earth.x).to_degrees() - 100.38).abs() < 0.01, "{earth}");
        let momenta = start.velocity.iter().zip(&start.mass).map(|(&v, &m)| Vec3::from(v) * m);
        assert!(momenta.sum::<Vec3>().length() < 1e-8);
        for body in 9..200 {
            let (place, velocity) =
                (from_sun(&start.position, body), from_sun(&start.velocity, body));
            assert!((1.8..6.0).contains(&place.length()) && place.cross(velocity).z > 0.0);
        }
    }
}
