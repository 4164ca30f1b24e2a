#version 330 core
// The overlay's triangles, given in points from the window's top left corner.

uniform vec2 screen; // the window's size, in points

in vec2 position;
in vec2 uv;
in vec4 color; // sRGB with premultiplied alpha, from 0 to 255

out vec2 texel;
out vec4 tint;

void main() {
    gl_Position = vec4((2.0 * position / screen - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
    texel = uv;
    tint = color / 255.0;
}
