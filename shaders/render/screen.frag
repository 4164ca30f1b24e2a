// Runs the function `shade`, from the file before this one, for each pixel of the target.
in vec2 uv;
out vec4 color;

void main() {
    color = shade(uv);
}
