// Starts the occlusion texture: the depth of the nearest opaque surface, and no smoke yet.
out vec4 occlusion;
uniform sampler2D depths;

const float FAR = 1e30;

void main() {
    float stored = texelFetch(depths, ivec2(gl_FragCoord.xy), 0).r;
    occlusion = vec4(depth_from_stored(stored), FAR, FAR, 1.0);
}
