// Metal, or a matt solid with a slight sheen, under the same sky and sun as the spheres, and a lamp.
in vec3 world_position;
in vec3 world_normal;
in vec2 place;
out vec4 color;  // with premultiplied alpha

uniform vec3 albedo;
uniform bool fades;  // towards the edge of a plane's disc
uniform bool is_metal;
uniform vec3 eye;
uniform vec3 to_sun;
uniform float daylight;
uniform vec3 lamp;  // its light at 1 m
uniform vec3 lamp_position;
uniform mat4 sun_from_world;
uniform sampler2DShadow shadows;

const vec3 SKY = vec3(0.16, 0.19, 0.26), SUN = vec3(1.35, 1.25, 1.1);
const float BLUR = 2.5;  // the radius of a shadow's soft edge, in texels

// The share of the sun that reaches this point: percentage-closer filtering on a spiral.
float sunlight(vec3 normal) {
    float texel = 1.0 / float(textureSize(shadows, 0).x);
    vec3 seen = (sun_from_world * vec4(world_position, 1.0)).xyz * 0.5 + 0.5;
    // Moving off the surface by the filter's radius keeps the surface from shadowing itself.
    seen += normalize(mat3(sun_from_world) * normal) * ((BLUR + 1.5) * texel);
    if (any(greaterThan(abs(seen.xy - 0.5), vec2(0.5)))) return 1.0;
    float sum = 0.0;
    for (int i = 0; i < 8; i++) {
        float angle = 2.39996 * float(i), radius = BLUR * sqrt((float(i) + 0.5) / 8.0);
        vec2 offset = vec2(cos(angle), sin(angle)) * radius * texel;
        sum += textureLod(shadows, vec3(seen.xy + offset, min(seen.z, 0.999)), 0.0);
    }
    return sum / 8.0;
}

// Lambert's diffuse term, and Blinn's highlight.
vec3 reflected(vec3 normal, vec3 to_light, vec3 to_eye) {
    float facing = max(dot(normal, to_light), 0.0);
    float gleam = pow(max(dot(normal, normalize(to_light + to_eye)), 0.0), 32.0);
    return (albedo + (fades ? 0.0 : 0.12) * gleam) * facing;
}

void main() {
    vec3 normal = normalize(world_normal), to_eye = normalize(eye - world_position);
    vec3 light = albedo * SKY * (1.2 + normal.z) * daylight;
    if (daylight > 0.0) light += reflected(normal, to_sun, to_eye) * SUN * (daylight * sunlight(normal));

    // The lamp is a tenth of a metre wide, so that its light is finite everywhere.
    vec3 to_lamp = lamp_position - world_position;
    float squared = dot(to_lamp, to_lamp) + 0.0025;
    light += reflected(normal, to_lamp * inversesqrt(squared), to_eye) * lamp / squared;

    if (is_metal) light = 0.15 * light + fresnel(albedo, dot(normal, to_eye)) * studio(reflect(-to_eye, normal), to_sun) * (0.5 * daylight);

    float left = max(1.0 - length(place), 0.0), smoothed = left * left * (3.0 - 2.0 * left);
    float alpha = fades ? smoothed * smoothed : 1.0;
    color = vec4(min(light, 4000.0), 1.0) * alpha;
}
