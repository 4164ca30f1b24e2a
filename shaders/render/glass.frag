// One face of a glass solid. Every face is drawn, in any order: first to dim what is behind it, and
// then to add what it reflects. Before that, a thick solid shifts what is seen through it.
in vec3 world_position;
in vec3 world_normal;
out vec4 color;

uniform int part;
uniform vec3 eye;
uniform vec3 to_sun;
uniform float daylight;
uniform vec3 absorption;  // the optical depth of a metre
uniform float thickness;  // metres
uniform mat4 clip_from_world;
uniform sampler2D behind;

const int REFRACTION = 0, DIMMING = 1;
const float INDEX = 1.5;

void main() {
    vec3 ray = normalize(world_position - eye), normal = normalize(world_normal);
    normal = faceforward(normal, ray, normal);
    float facing = -dot(ray, normal);
    vec3 reflected = fresnel(vec3(0.04), facing);
    if (part == REFRACTION) {
        vec4 seen = clip_from_world * vec4(world_position + refract(ray, normal, 1.0 / INDEX) * thickness, 1.0);
        color = textureLod(behind, 0.5 + 0.5 * seen.xy / seen.w, 0.0);
    } else if (part == DIMMING) {
        // Each face stands for half of the way through, which is longer at a slant.
        vec3 passing = (1.0 - reflected) * exp(-absorption * (0.5 * thickness / (0.1 + facing)));
        color = vec4(passing, 1.0 - dot(passing, vec3(1.0 / 3.0)));
    } else {
        color = vec4(reflected * studio(reflect(ray, normal), to_sun) * (0.6 * daylight), 0.0);
    }
}
