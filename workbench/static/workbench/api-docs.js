const place = document.getElementById("api");

SwaggerUIBundle({
  domNode: place,
  url: place.dataset.schema,
  validatorUrl: null, // the default is a service on another host
  defaultModelsExpandDepth: -1,
  filter: true,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = place.dataset.csrf;
    return request;
  },
});
