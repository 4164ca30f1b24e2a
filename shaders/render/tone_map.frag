// A frame and its halo over the default background, encoded for the display.
// src/render/cpu/tone_map.rs does the same.
in vec2 uv;
out vec4 color;
uniform sampler2D scene;
uniform sampler2D halo;
uniform vec2 weights;  // of the scene and its halo

void main() {
    vec3 light = min(texture(scene, uv).rgb, 4000.0) * weights.x + texture(halo, uv).rgb * weights.y;
    color = vec4(tone_curve(light + gradient(uv.y)) + dither(), 1.0);
}
