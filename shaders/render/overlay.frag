#version 330 core
// egui's colours and glyph coverage are made to be multiplied and blended while sRGB-encoded,
// so nothing here converts to linear light.

uniform sampler2D atlas;

in vec2 texel;
in vec4 tint;

out vec4 pixel;

void main() {
    pixel = tint * texture(atlas, texel);
}
