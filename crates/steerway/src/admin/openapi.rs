//! The OpenAPI document, generated from the API's types.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};
use steerway_inspect::route::{RouteQuery, RouteReport};

use crate::status::api::{
    ExplainQuery, Explanation, Failure, RolloutCommand, RolloutOutcome, Services, ServicesQuery, Status,
    StatusQuery,
};

pub(super) fn document() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut schemas = settings.for_serialize().into_generator();
    let paths = json!({
        "/v1/status": get::<StatusQuery, Status>("status", "Replicas, sources, clients and problems", &mut schemas),
        "/v1/services": get::<ServicesQuery, Services>("services", "Services and proxies", &mut schemas),
        "/v1/explain": get::<ExplainQuery, Explanation>("explain", "One service, proxy or node", &mut schemas),
        "/v1/route": post::<RouteQuery, RouteReport>("route", "Where a request goes, and why", &mut schemas),
        "/v1/rollout": post::<RolloutCommand, RolloutOutcome>("rollout", "Promote, abort or retry a proxy's staged changes", &mut schemas),
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Steerway's admin API", "version": "1", "description": "Only /v1/rollout changes anything. Later releases may add fields."},
        "paths": paths,
        "security": [{}, {"token": []}],
        "components": {
            "schemas": schemas.take_definitions(true),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer", "description": "The token of --admin-token-file. Callers on loopback need none, but for /v1/rollout they must be root or the user of serve."}},
        },
    })
}

fn get<Q: JsonSchema, A: JsonSchema>(id: &str, summary: &str, schemas: &mut SchemaGenerator) -> Value {
    let inline = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let query = inline.into_generator().into_root_schema_for::<Q>().to_value();
    let parameter = |(name, schema): (&String, &Value)| {
        let required = query["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        json!({"name": name, "in": "query", "required": required, "schema": schema})
    };
    json!({"get": {
        "operationId": id,
        "summary": summary,
        "parameters": query["properties"].as_object().into_iter().flatten().map(parameter).collect::<Value>(),
        "responses": responses::<A>(schemas),
    }})
}

fn post<Q: JsonSchema, A: JsonSchema>(id: &str, summary: &str, schemas: &mut SchemaGenerator) -> Value {
    let body = SchemaSettings::draft2020_12()
        .with(|settings| (settings.meta_schema, settings.inline_subschemas) = (None, true))
        .into_generator()
        .into_root_schema_for::<Q>();
    json!({"post": {
        "operationId": id,
        "summary": summary,
        "requestBody": {"required": true, "content": {"application/json": {"schema": body}}},
        "responses": responses::<A>(schemas),
    }})
}

fn responses<A: JsonSchema>(schemas: &mut SchemaGenerator) -> Value {
    let response =
        |text, schema| json!({"description": text, "content": {"application/json": {"schema": schema}}});
    json!({
        "200": response("The response", schemas.subschema_for::<A>()),
        "default": response("An error", schemas.subschema_for::<Failure>()),
    })
}
