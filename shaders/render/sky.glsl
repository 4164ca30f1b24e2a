// The nebula and the stars, from the cube maps that kernels/engine/sky.cl makes.

uniform samplerCube nebula;
uniform samplerCube stars;
uniform mat3 ray_from_screen;
uniform float brightness;
uniform float star_sharpness;  // 1 / a star's angular deviation
uniform float star_peak;
uniform bool has_ground;

const vec3 HOT = vec3(0.62, 0.76, 1.0), COOL = vec3(1.0, 0.76, 0.52);

vec4 shade(vec2 uv) {
    vec3 ray = normalize(ray_from_screen * vec3(uv * 2.0 - 1.0, 1.0));
    vec3 light = texture(nebula, ray).rgb;
    vec4 star = texture(stars, ray);
    float strength = length(star.xyz);
    vec3 miss = (ray - star.xyz / max(strength, 1e-9)) * star_sharpness;
    light += mix(HOT, COOL, star.w * star.w) * (star_peak * strength * exp(-0.5 * dot(miss, miss)));
    // Over a ground the sky ends at the horizon, in haze.
    float clear = has_ground ? smoothstep(-0.12, 0.1, ray.z) : 1.0;
    return vec4(light * (brightness * clear), 0.0);
}
