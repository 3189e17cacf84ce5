//! Bodies for error responses, both Envoy's own and those of backends.

use std::path::Path;

use envoy_types::pb::envoy::extensions::filters::http::custom_response::v3::CustomResponse;
use envoy_types::pb::envoy::extensions::http::custom_response::local_response_policy::v3::LocalResponsePolicy;
use envoy_types::pb::envoy::r#type::matcher::v3::{
    HttpResponseStatusCodeClassMatchInput, HttpResponseStatusCodeMatchInput,
};
use steerway_model::DirectResponse;
use steerway_model::config::formats::{File, Loaded, MapOf};
use steerway_model::config::{TextFormat, quoted};
use steerway_model::validate::InvalidValue;

use crate::envoy::EnvoyRoute;
use crate::filters::{ChainFilter, FilterInstance, FilterSlot, FilterStage};
use crate::matcher::{action, by_value, nested};
use crate::policy::{Policy, listed};
use crate::proto::{inline, set_header};

static SLOT: FilterSlot =
    FilterSlot { name: "steerway.error_pages", stage: FilterStage::Response, varies_by: &[] };

/// By status, or by a class such as `5xx`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ErrorPages(Vec<(String, Loaded)>);

impl From<Vec<(String, Loaded)>> for ErrorPages {
    fn from(pages: Vec<(String, Loaded)>) -> Self {
        Self(pages)
    }
}

#[derive(Debug)]
pub struct ErrorStatus;

impl TextFormat for ErrorStatus {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        let status = text.to_ascii_lowercase();
        match status.as_bytes() {
            [b'4' | b'5', b'x', b'x'] | [b'4' | b'5', b'0'..=b'9', b'0'..=b'9'] => Ok(status),
            _ => Err(InvalidValue::new(
                format!("{} is not an error status", quoted(text)),
                "write one from 400 to 599, `4xx` or `5xx`",
            )),
        }
    }
}

impl Policy for ErrorPages {
    const KEY: &'static str = "error_pages";
    const DESCRIPTION: &'static str =
        "A map from statuses, or `4xx` and `5xx`, to the files that replace the bodies of those responses.";
    const NEEDS_BACKEND: bool = false;
    const IS_FOR_GENERATED_ROUTES: bool = true;

    type Format = MapOf<ErrorStatus, File<{ DirectResponse::MAX_BODY_BYTES }>>;

    fn summary(&self) -> String {
        listed(self.0.iter().map(|(status, file)| format!("{status}: {}", file.reference)))
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::Slot(&SLOT)]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        route.use_instance(&SLOT, self, || {
            let pages = |is_class| {
                let pages = self.0.iter().filter(|(status, _)| status.ends_with('x') == is_class);
                pages
                    .map(|(status, file)| (status.clone(), action(&page(file))))
                    .collect::<std::collections::HashMap<_, _>>()
            };
            let of_classes = Some(pages(true)).filter(|pages| !pages.is_empty());
            let by_class = of_classes
                .map(|pages| nested(by_value(&HttpResponseStatusCodeClassMatchInput {}, pages, None)));
            let matcher = by_value(&HttpResponseStatusCodeMatchInput {}, pages(false), by_class);
            FilterInstance::of(&CustomResponse { custom_response_matcher: Some(matcher) })
        });
    }
}

fn page(file: &Loaded) -> LocalResponsePolicy {
    let content_type = match Path::new(&*file.reference).extension().map(|ending| ending.to_ascii_lowercase())
    {
        Some(ending) if ending == "json" => "application/json",
        Some(ending) if ending == "txt" => "text/plain; charset=utf-8",
        _ => "text/html; charset=utf-8",
    };
    LocalResponsePolicy {
        body: inline(&file.content),
        response_headers_to_add: vec![set_header("content-type", content_type)],
        ..Default::default()
    }
}
