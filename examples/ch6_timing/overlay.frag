#version 330 core
in vec2 place;
in vec4 shade;
uniform sampler2D atlas;
out vec4 colour;

void main() {
    colour = shade * texelFetch(atlas, ivec2(place), 0);
}
