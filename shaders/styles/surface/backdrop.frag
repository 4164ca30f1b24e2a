// What has been drawn so far, for kernels/styles/surface/sight.cl: its light and its depth.
in vec2 uv;
out vec4 texel;
uniform sampler2D colors;
uniform sampler2D depths;

void main() {
    texel = vec4(textureLod(colors, uv, 0.0).rgb, depth_from_stored(textureLod(depths, uv, 0.0).r));
}
