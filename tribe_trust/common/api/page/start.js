SwaggerUIBundle({
  url: new URL("../schema/", location).href,
  dom_id: "#docs",
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  async requestInterceptor(request) {
    if (request.method && request.method !== "GET") {
      const { header, token } = await (await fetch("../csrf/")).json();
      request.headers[header] = token;
    }
    return request;
  },
});
