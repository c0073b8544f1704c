"""The floor: a bare Quart app on stock hypercorn, with a route and a broadcast. bare.py PORT."""

import sys

import trio
from hypercorn.config import Config
from hypercorn.trio import serve
from quart import websocket
from quart_trio import QuartTrio

app = QuartTrio("bare")
news = [trio.Event()]


@app.get("/")
async def index():
    return {"pane": "w1:p1", "suggestions": []}


@app.get("/broadcast")
async def broadcast():
    news.append(trio.Event())
    news.pop(0).set()
    return ""


@app.websocket("/stream")
async def stream():
    while True:
        event = news[0]
        await websocket.send('{"type":"row","pane":"w1:p1","suggestions":[]}')
        await event.wait()


config = Config.from_mapping(bind=f"127.0.0.1:{sys.argv[1]}", loglevel="ERROR", backlog=1024)
trio.run(serve, app, config)
