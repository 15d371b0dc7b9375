//! What objects carry in a real cluster, and the saved examples lack: `managedFields`, a kubelet's status and Events.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// A kubelet reports up to 50.
const IMAGES: u32 = 20;

pub fn restore(mut object: Value) -> Value {
    if object["kind"] == "Node" {
        add_kubelet_status(&mut object["status"]);
    }
    let mut written = object.clone();
    let status = written.as_object_mut().unwrap().remove("status");
    written.as_object_mut().unwrap().retain(|key, _| key != "apiVersion" && key != "kind");
    let managed = ["annotations", "finalizers", "generateName", "labels", "ownerReferences"];
    written["metadata"].as_object_mut().unwrap().retain(|key, _| managed.contains(&key.as_str()));
    let entry = |part: &Value| {
        json!({"apiVersion": object["apiVersion"], "fieldsType": "FieldsV1", "fieldsV1": fields(part),
            "manager": "manager", "operation": "Update", "time": object["metadata"]["creationTimestamp"]})
    };
    let mut entries = vec![entry(&written)];
    if let Some(status) = status {
        let mut of_status = entry(&json!({"status": status}));
        of_status["subresource"] = "status".into();
        entries.push(of_status);
    }
    object["metadata"]["managedFields"] = entries.into();
    object
}

/// The fields of `value`, as an API server writes them. It owns a list whole, unless the items have a key.
fn fields(value: &Value) -> Value {
    let keyed = |item: &Value| {
        let key = ["type", "uid", "name"].into_iter().find(|key| item.get(key).is_some())?;
        Some((format!("k:{}", json!({key: item[key]})), fields(item)))
    };
    let mut all: serde_json::Map<_, _> = match value {
        Value::Object(map) => map.iter().map(|(key, item)| (format!("f:{key}"), fields(item))).collect(),
        Value::Array(items) => items.iter().filter_map(keyed).collect(),
        _ => Default::default(),
    };
    if !all.is_empty() {
        all.insert(".".into(), json!({}));
    }
    all.into()
}

fn add_kubelet_status(status: &mut Value) {
    let image = |number: u32| {
        let repository = format!("registry.example/platform/service-{number}");
        let names = [format!("{repository}@sha256:{:x}", Sha256::digest(&repository)), format!("{repository}:v1.4.2")];
        json!({"names": names, "sizeBytes": 9_104_729 * (IMAGES - number)})
    };
    status["images"] = (0..IMAGES).map(image).collect();
    status["nodeInfo"] = json!({"architecture": "amd64", "containerRuntimeVersion": "containerd://2.0.5",
        "kernelVersion": "6.8.0-57-generic", "kubeletVersion": "v1.34.0", "operatingSystem": "linux", "osImage": "Ubuntu 24.04.2 LTS"});
    let conditions = status["conditions"].as_array_mut().unwrap();
    for (name, reason) in [
        ("PIDPressure", "HasSufficientPID"),
        ("DiskPressure", "HasNoDiskPressure"),
        ("MemoryPressure", "HasSufficientMemory"),
    ] {
        let time = &conditions[0]["lastTransitionTime"];
        let condition = json!({"type": name, "status": "False", "reason": format!("Kubelet{reason}"),
            "message": format!("kubelet reports {reason}"), "lastHeartbeatTime": time, "lastTransitionTime": time});
        conditions.insert(0, condition);
    }
}

/// An Event from the moment at which `about` was created.
pub fn event(about: &Value, event_type: &str, reason: &str, message: &str) -> Value {
    let metadata = &about["metadata"];
    let time = &metadata["creationTimestamp"];
    let mut involved = json!({"apiVersion": about["apiVersion"], "kind": about["kind"], "name": metadata["name"], "uid": metadata["uid"]});
    if let Some(namespace) = metadata.get("namespace") {
        involved["namespace"] = namespace.clone();
    }
    let own = json!({"name": format!("{}.{}", super::template::name(about), reason.to_lowercase()),
        "namespace": metadata["namespace"].as_str().unwrap_or("default"), "creationTimestamp": time});
    restore(
        json!({"apiVersion": "v1", "kind": "Event", "metadata": own, "involvedObject": involved, "type": event_type,
        "reason": reason, "message": message, "count": 1, "firstTimestamp": time, "lastTimestamp": time}),
    )
}
