def test_a_request_goes_through_start_up_middleware_and_one_route(agrees):
    source = """
        import asyncio
        from aiohttp import web
        from aiohttp.test_utils import TestClient, TestServer
        result, routes, STORE = [], web.RouteTableDef(), web.AppKey("store", str)

        async def hold(app):
            app[STORE] = "data"
            yield
            result.append("closed")

        async def start(app):
            result.append(["started", app[STORE]])

        @web.middleware
        async def guard(request, handler):
            return await handler(request) if request.headers.get("X-Key") else web.Response(status=401)

        @routes.post(r"/notes/{name:\\w+}")
        async def add(request):
            body = await request.json()
            result.append([request.match_info["name"], request.query["shelf"], body, request.app[STORE]])
            return web.Response()

        async def wipe(request):
            result.append("wiped")

        class Health(web.View):
            async def get(self):
                result.append("healthy")
                return web.Response()

        async def main():
            app, inner = web.Application(middlewares=[guard]), web.Application()
            app.cleanup_ctx.append(hold)
            app.on_startup.append(start)
            app.add_routes(routes)
            app.add_routes([web.delete("/notes/{name}", wipe)])
            inner.router.add_view("/health", Health)
            app.add_subapp("/admin", inner)
            async with TestClient(TestServer(app)) as client:
                await client.post("/notes/a?shelf=top", json=[1], headers={"X-Key": "k"})
                await client.delete("/notes/a")
                await client.get("/admin/health", headers={"X-Key": "k"})

        asyncio.run(main())
    """
    agrees(source, [["started", "data"], ["a", "top", [1], "data"], "healthy", "closed"])
