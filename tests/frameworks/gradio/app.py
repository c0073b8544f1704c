"""Streams one word, and holds the rest back until the file `go` exists."""

import os
import time

import gradio


def greet(name):
    yield "Hello"
    while not os.path.exists("go"):
        time.sleep(0.05)
    yield f"Hello {name}"


gradio.Interface(greet, gradio.Textbox(label="Name"), gradio.Textbox(label="Greeting")).launch()
