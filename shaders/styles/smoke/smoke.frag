// Marches a ray through the volume that kernels/styles/smoke/shade.cl writes, from front to back. The
// result is the light gathered, and the share of the background that is hidden. Lengths are in
// voxels, from the grid's lowest corner.
in vec2 uv;
layout(location = 0) out vec4 color;
#ifdef LAYERED
// The depth of the opaque surface that ends the ray, and those at which the smoke begins and ends.
layout(location = 1) out vec4 depths;
uniform vec3 forward;  // the depth gained for each voxel along each axis
#endif

uniform sampler3D volume;
uniform mat3 ray_from_screen;
uniform mat3 origin_from_screen;  // where a ray is at depth 0
uniform float nearest;            // the least distance along a ray
uniform vec3 low, high;  // the box outside which there is no smoke
uniform float brightness;

const float STRIDE = 1.0;

void main() {
    vec3 screen = vec3(uv * 2.0 - 1.0, 1.0);
    vec3 ray = normalize(ray_from_screen * screen), eye = origin_from_screen * screen;
    vec3 slowness = 1.0 / mix(ray, vec3(1e-9), equal(ray, vec3(0.0)));
    vec3 to_low = (low - eye) * slowness, to_high = (high - eye) * slowness;
    vec3 entries = min(to_low, to_high), exits = max(to_low, to_high);
    // Samples lie at whole strides from the eye, so that they stay put as the box changes.
    float first = ceil(max(max(entries.x, entries.y), max(entries.z, nearest)) / STRIDE);
    float last = min(exits.x, min(exits.y, exits.z)) / STRIDE;
    #ifdef LAYERED
    float surface = opaque_depth(uv), depth_per_stride = dot(ray, forward) * STRIDE;
    last = min(last, surface / depth_per_stride);
    vec2 moments = vec2(0.0);  // of the number of the sample at which light is stopped
#endif
    int samples = int(clamp(last - first + 1.0, 0.0, distance(low, high) / STRIDE + 1.0));

    vec3 size = vec3(textureSize(volume, 0));
    vec3 advance = ray * STRIDE / size, place = eye / size + advance * first;
    vec3 light = vec3(0.0);
    float clear = 1.0;
    for (int i = 0; i < samples && clear > 0.002; i++, place += advance) {
        vec4 smoke = textureLod(volume, place, 0.0);
        float stopped = clear * (1.0 - exp(-smoke.a * STRIDE));
        light += smoke.rgb * (stopped / max(smoke.a, 1e-6));
        clear -= stopped;
#ifdef LAYERED
        moments += stopped * vec2(i, i * i);
#endif
    }
#ifdef LAYERED
    // An even slab of smoke with the same mean and variance reaches sqrt(3) deviations each way.
    moments /= max(1.0 - clear, 1e-6);
    float reach = sqrt(3.0 * max(moments.y - moments.x * moments.x, 0.1));
    depths = vec4(surface, (first + moments.x + vec2(-reach, reach)) * depth_per_stride, 0.0);
#endif
    color = vec4(light * brightness, 1.0 - clear);
}
