//! Each cloud's command for a server's console, which alone shows why a server that runs has not joined.

use super::shell::quote;

/// The command for the server with this provider id, on a cloud that has one.
pub(crate) fn command(provider_id: &str, region: Option<&str>) -> Option<String> {
    let (cloud, path) = provider_id.split_once("://")?;
    let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
    // No part of an id may become a flag.
    if parts.iter().any(|part| part.starts_with('-')) {
        return None;
    }
    Some(match (cloud, &parts[..]) {
        ("aws", [.., id]) => {
            let region = region.map(|name| format!(" --region={}", quote(name))).unwrap_or_default();
            format!("aws ec2 get-console-output --latest --output text{region} --instance-id {}", quote(id))
        }
        ("gce", [project, zone, name]) => {
            let [project, zone, name] = [project, zone, name].map(|part| quote(part));
            format!("gcloud compute instances get-serial-port-output {name} --project {project} --zone {zone}")
        }
        ("azure", [.., "virtualMachines", _]) if !path.contains("ScaleSets") => {
            format!("az vm boot-diagnostics get-boot-log --ids {}", quote(&format!("/{}", parts.join("/"))))
        }
        ("openstack", [.., id]) => format!("openstack console log show {}", quote(id)),
        ("hcloud", [id]) if !id.starts_with("bm-") => format!("hcloud server request-console {}", quote(id)),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::command;

    #[test]
    fn each_cloud_gets_its_own_command_and_no_other_gets_one() {
        for (id, wanted) in [
            (
                "aws:///eu-west-1a/i-0a",
                Some("aws ec2 get-console-output --latest --output text --region=eu-west-1 --instance-id i-0a"),
            ),
            ("gce://p/z-a/vm", Some("gcloud compute instances get-serial-port-output vm --project p --zone z-a")),
            (
                "azure:///subscriptions/s/virtualMachines/vm",
                Some("az vm boot-diagnostics get-boot-log --ids /subscriptions/s/virtualMachines/vm"),
            ),
            ("openstack:///a;b", Some("openstack console log show 'a;b'")),
            ("openstack:///--help", None),
            ("hcloud://42", Some("hcloud server request-console 42")),
            ("vsphere://4215", None),
        ] {
            assert_eq!(command(id, Some("eu-west-1")).as_deref(), wanted, "{id}");
        }
    }
}
