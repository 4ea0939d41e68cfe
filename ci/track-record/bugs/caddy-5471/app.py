"""An ASGI application that keeps each WebSocket open until it is told of its end."""


async def app(scope, receive, send):
    await receive()
    await send({"type": "websocket.accept"})
    while (message := await receive())["type"] != "websocket.disconnect":
        pass
    print("closed with", message["code"], flush=True)
