import title from "./title.js";

function render() {
  document.querySelector("h1").textContent = title;
}

render();
import.meta.webpackHot.accept("./title.js", render);
