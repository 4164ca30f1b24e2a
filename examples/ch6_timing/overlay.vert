#version 330 core
in vec2 position;  // pixels from the top left
in vec2 texel;
in vec4 tint;      // 0 to 255
uniform vec2 pixels;
out vec2 place;
out vec4 shade;

void main() {
    gl_Position = vec4((2.0 * position / pixels - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
    place = texel;
    shade = tint / 255.0;
}
