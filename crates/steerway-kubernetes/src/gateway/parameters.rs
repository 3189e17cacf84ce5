//! Resolves the `parametersRef` of GatewayClasses and Gateways to the patches in a ConfigMap.

use std::sync::Arc;

use super::api::gateway::{GatewayClassSpec, GatewaySpec};
use super::api::{ApiObject, ObjectId, ObjectRef};
use super::condition_reason::ConditionReason;
use super::provision::{Author, Patches};
use super::references::TlsRefResolver;
use crate::object::ObjectKey;

/// The patches in the order in which they apply, or why the object is not accepted.
pub(super) type Parameters = Result<Vec<Arc<Patches>>, ConditionReason>;

fn invalid(message: String) -> ConditionReason {
    ConditionReason::new("InvalidParameters", message)
}

pub(super) fn of_class(class: &ApiObject<GatewayClassSpec>, resolver: &mut TlsRefResolver<'_>) -> Parameters {
    let Some(to) = &class.spec.parameters_ref else { return Ok(Vec::new()) };
    check_kind(to)?;
    let Some(namespace) = &to.namespace else {
        return Err(invalid("parametersRef has no namespace; add that of the ConfigMap".into()));
    };
    Ok(vec![patches(class.id(), &ObjectKey::new(namespace, &to.name), Author::Operator, resolver)?])
}

pub(super) fn of_gateway(
    gateway: &ApiObject<GatewaySpec>,
    of_class: &Parameters,
    resolver: &mut TlsRefResolver<'_>,
) -> Parameters {
    let own = gateway.spec.infrastructure.parameters_ref.as_ref().map(|to| {
        check_kind(to)?;
        patches(gateway.id(), &ObjectKey::new(&gateway.key().namespace, &to.name), Author::Tenant, resolver)
    });
    // The cause may quote the operator's ConfigMap, which is not for tenants to read.
    let mut all = of_class.clone().map_err(|_| {
        let class = &gateway.spec.gateway_class_name;
        invalid(format!("the parameters of the GatewayClass {class} are not valid; its status says why"))
    })?;
    all.extend(own.transpose()?);
    Ok(all)
}

fn check_kind(to: &ObjectRef) -> Result<(), ConditionReason> {
    if to.is("", "ConfigMap") {
        return Ok(());
    }
    Err(invalid(format!(
        "parametersRef cannot be a {}; use a ConfigMap with the keys deployment and service",
        to.group_kind()
    )))
}

fn patches(
    from: &ObjectId,
    key: &ObjectKey,
    author: Author,
    resolver: &mut TlsRefResolver<'_>,
) -> Result<Arc<Patches>, ConditionReason> {
    let unusable = |cause| invalid(format!("the ConfigMap {key} cannot be used: {cause}"));
    let Some(config_map) = resolver.config_map(from, key).map_err(unusable)? else {
        return Err(unusable(
            "it does not exist; create it in a namespace that Steerway reads, or remove parametersRef".into(),
        ));
    };
    let patches = config_map.body.patches.clone().map_err(unusable)?;
    patches.check(author).map_err(unusable)?;
    Ok(patches)
}
